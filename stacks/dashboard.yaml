AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Lakepact's dashboard, its sign-in, and the function that decides who sees what.

# Nested in template.yaml, which describes the parameters.

Parameters:
  CoreLayer: {Type: String}
  ResultsBucket: {Type: String}
  Registry: {Type: String}
  KmsKeyArn: {Type: String}
  AdminGroup: {Type: String}
  OidcIssuer: {Type: String}
  OidcClientId: {Type: String}
  OidcSecretName: {Type: String}
  OidcScopes: {Type: String}
  OidcGroupsClaim: {Type: String}

Conditions:
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasProvider: !Not [!Equals [!Ref OidcIssuer, ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: handler.handler

Resources:

  # ---- Sign-in

  UserPool:
    Type: AWS::Cognito::UserPool
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      UserPoolTier: LITE
      AdminCreateUserConfig: {AllowAdminCreateUserOnly: true}
      UsernameAttributes: [email]
      UsernameConfiguration: {CaseSensitive: false}
      AccountRecoverySetting: {RecoveryMechanisms: [{Name: verified_email, Priority: 1}]}
      Policies: {PasswordPolicy: {MinimumLength: 14, TemporaryPasswordValidityDays: 7}}
      Schema:
        - Name: groups
          AttributeDataType: String
          Mutable: true
          StringAttributeConstraints: {MinLength: "0", MaxLength: "2048"}

  Admins:
    Type: AWS::Cognito::UserPoolGroup
    Properties:
      UserPoolId: !Ref UserPool
      GroupName: !Ref AdminGroup
      Description: Sees every contract.

  SignInDomain:
    Type: AWS::Cognito::UserPoolDomain
    Properties:
      UserPoolId: !Ref UserPool
      ManagedLoginVersion: 1
      # From the stack's id, since no other account may have the same.
      Domain: !Sub ["lakepact-${Id}", {Id: !Select [2, !Split ["/", !Ref AWS::StackId]]}]

  Provider:
    Type: AWS::Cognito::UserPoolIdentityProvider
    Condition: HasProvider
    Properties:
      UserPoolId: !Ref UserPool
      ProviderName: company  # the reader knows its users by this prefix of their names
      ProviderType: OIDC
      ProviderDetails:
        oidc_issuer: !Ref OidcIssuer
        client_id: !Ref OidcClientId
        client_secret: !Sub "{{resolve:secretsmanager:${OidcSecretName}}}"
        authorize_scopes: !Ref OidcScopes
        attributes_request_method: GET
      AttributeMapping: {email: email, custom:groups: !Ref OidcGroupsClaim}

  Client:
    Type: AWS::Cognito::UserPoolClient
    Properties:
      UserPoolId: !Ref UserPool
      GenerateSecret: false
      SupportedIdentityProviders: [!If [HasProvider, !Ref Provider, COGNITO]]
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      # Without aws.cognito.signin.user.admin, so that the provider's users cannot write their own custom:groups.
      AllowedOAuthScopes: [openid, email, profile]
      ExplicitAuthFlows: [ALLOW_USER_SRP_AUTH, ALLOW_REFRESH_TOKEN_AUTH]
      # Cognito answers invalid_grant unless the client may read every attribute of the scopes that it asks for.
      ReadAttributes:
        [email, email_verified, custom:groups, name, family_name, given_name, middle_name, nickname, preferred_username,
         profile, picture, website, gender, birthdate, zoneinfo, locale, updated_at]
      WriteAttributes: [email, custom:groups]  # Cognito maps a claim only to an attribute that the client may write
      CallbackURLs: [!Sub "https://${Distribution.DomainName}/"]
      LogoutURLs: [!Sub "https://${Distribution.DomainName}/"]
      PreventUserExistenceErrors: ENABLED
      EnableTokenRevocation: true
      IdTokenValidity: 15
      AccessTokenValidity: 15
      RefreshTokenValidity: 12
      TokenValidityUnits: {IdToken: minutes, AccessToken: minutes, RefreshToken: hours}

  # ---- The results, for those who may see them

  # In parts, and not as SAM's HttpApi, which holds its authorizer. That would be a circle: the authorizer names the
  # client, the client names the distribution, and the distribution names the API.
  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties: {Name: !Ref SignInDomain, ProtocolType: HTTP}

  Authorizer:
    Type: AWS::ApiGatewayV2::Authorizer
    Properties:
      ApiId: !Ref Api
      Name: cognito
      AuthorizerType: JWT
      IdentitySource: [$request.header.Authorization]
      JwtConfiguration: {Issuer: !GetAtt UserPool.ProviderURL, Audience: [!Ref Client]}

  ReaderIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref Api
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ReaderFunction.Arn
      PayloadFormatVersion: "2.0"

  DataRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref Api
      RouteKey: GET /data/{path+}
      AuthorizationType: JWT
      AuthorizerId: !Ref Authorizer
      Target: !Sub integrations/${ReaderIntegration}

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  Stage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 50, ThrottlingBurstLimit: 200}
      AccessLogSettings:
        DestinationArn: !GetAtt ApiLogs.Arn
        Format: >-
          {"at":"$context.requestTime","request":"$context.requestId","user":"$context.authorizer.claims.sub",
          "path":"$context.path","status":"$context.status","refusal":"$context.authorizer.error"}

  ApiMayCallTheReader:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ReaderFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  ReaderLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  ReaderFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../functions/reader/
      Layers: [!Ref CoreLayer]
      MemorySize: 1769  # one whole processor
      Timeout: 29  # the API waits for 30
      LoggingConfig: {LogGroup: !Ref ReaderLogs}
      Environment:
        Variables:
          POWERTOOLS_SERVICE_NAME: lakepact
          RESULTS_BUCKET: !Ref ResultsBucket
          REGISTRY_TABLE: !Ref Registry
          ADMIN_GROUP: !Ref AdminGroup
      Policies:
        - Statement:
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub arn:${AWS::Partition}:s3:::${ResultsBucket}/compliance/*
            - Effect: Allow
              Action: s3:ListBucket  # without it, a key that is not there is refused, not reported as missing
              Resource: !Sub arn:${AWS::Partition}:s3:::${ResultsBucket}
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Registry}
              Condition: {ForAllValues:StringEquals: {dynamodb:LeadingKeys: [overview, graph]}}
            - !If [HasKey, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  # ---- The pages, which hold no data

  SiteBucket:
    Type: AWS::S3::Bucket
    Metadata:
      checkov:
        skip: [{id: CKV_AWS_21, comment: Each release writes all its files again.}]
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption: {ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]}

  SiteBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref SiteBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: cloudfront.amazonaws.com}
            Action: s3:GetObject
            Resource: !Sub ${SiteBucket.Arn}/*
            Condition:
              StringEquals:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudfront::${AWS::AccountId}:distribution/${Distribution}
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt SiteBucket.Arn, !Sub "${SiteBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  OriginAccess:
    Type: AWS::CloudFront::OriginAccessControl
    Properties:
      OriginAccessControlConfig:
        Name: !Ref SignInDomain  # it too must be unique, in at most 64 characters
        OriginAccessControlOriginType: s3
        SigningBehavior: always
        SigningProtocol: sigv4

  Headers:
    Type: AWS::CloudFront::ResponseHeadersPolicy
    Properties:
      ResponseHeadersPolicyConfig:
        Name: !Ref SignInDomain
        SecurityHeadersConfig:
          ContentSecurityPolicy:
            Override: true
            ContentSecurityPolicy: !Sub >-
              default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';
              connect-src 'self' https://${SignInDomain}.auth.${AWS::Region}.amazoncognito.com;
              base-uri 'none'; form-action 'none'; frame-ancestors 'none'
          ContentTypeOptions: {Override: true}
          FrameOptions: {Override: true, FrameOption: DENY}
          ReferrerPolicy: {Override: true, ReferrerPolicy: no-referrer}
          StrictTransportSecurity: {Override: true, AccessControlMaxAgeSec: 63072000, IncludeSubdomains: true}

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        Comment: Lakepact's dashboard
        DefaultRootObject: index.html
        HttpVersion: http2and3
        Origins:
          - Id: site
            DomainName: !GetAtt SiteBucket.RegionalDomainName
            OriginAccessControlId: !GetAtt OriginAccess.Id
            S3OriginConfig: {OriginAccessIdentity: ""}
          - Id: reader
            DomainName: !Sub ${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}
            CustomOriginConfig: {OriginProtocolPolicy: https-only, OriginSSLProtocols: [TLSv1.2]}
        DefaultCacheBehavior:
          TargetOriginId: site
          ViewerProtocolPolicy: redirect-to-https
          Compress: true
          # CachingOptimized. The files say no-cache, so it keeps them for a second, and a release needs no invalidation.
          CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6
          ResponseHeadersPolicyId: !Ref Headers
        CacheBehaviors:
          - PathPattern: /data/*
            TargetOriginId: reader
            ViewerProtocolPolicy: https-only
            CachePolicyId: 4135ea2d-6df8-44a3-9df3-4b5a84be39ad  # CachingDisabled: each answer is for one person
            OriginRequestPolicyId: b689b0a8-53d0-40ab-baf2-68738e2966ac  # AllViewerExceptHostHeader, for Authorization
            ResponseHeadersPolicyId: !Ref Headers
        # An error is cached for ten seconds otherwise, and what is missing for one person is there for the next.
        CustomErrorResponses: [{ErrorCode: 404, ErrorCachingMinTTL: 0}]

  # SAM uploads no site, but it uploads a layer, whose ARN changes whenever its files do.
  SiteLayer:
    Type: AWS::Serverless::LayerVersion
    Properties: {ContentUri: ../dashboard/, RetentionPolicy: Delete}

  SiteLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  SiteFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../functions/site/
      Layers: [!Ref SiteLayer]
      MemorySize: 512
      Timeout: 120
      LoggingConfig: {LogGroup: !Ref SiteLogs}
      Environment: {Variables: {SITE_FOLDER: /opt}}
      Policies:
        - Statement:
            - {Effect: Allow, Action: [s3:PutObject, s3:DeleteObject], Resource: !Sub "${SiteBucket.Arn}/*"}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt SiteBucket.Arn}

  Site:
    Type: Custom::Site
    Properties:
      ServiceToken: !GetAtt SiteFunction.Arn
      ServiceTimeout: 300
      Release: !Ref SiteLayer
      Bucket: !Ref SiteBucket
      SignInAddress: !Sub https://${SignInDomain}.auth.${AWS::Region}.amazoncognito.com
      ClientId: !Ref Client

Outputs:
  Url:
    Value: !Sub https://${Distribution.DomainName}/
  UserPool:
    Value: !Ref UserPool
  OidcRedirectUri:
    Value: !Sub https://${SignInDomain}.auth.${AWS::Region}.amazoncognito.com/oauth2/idpresponse
