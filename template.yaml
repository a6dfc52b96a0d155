AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Lakepact enforces data contracts on a data lake.

# `lakepact local` reads its buckets, queues, rules and functions from this file too.
#
# Users attach four of the managed policies to roles of their own. IAM refuses to delete an attached policy, so those
# four are retained. Never change a policy's Description: CloudFormation would make a new policy, attached to nobody.

Parameters:
  LakeDatabases:
    Type: CommaDelimitedList
    Description: The Glue databases whose tables may be checked.
  LakeBuckets:
    Type: CommaDelimitedList
    Description: The names of the buckets that hold those tables, and any S3 paths that contracts name.
  Variables:
    Type: String
    Default: ""
    Description: NAME=VALUE pairs, separated by commas, for the variables in a contract's server.
  MaxConcurrentRuns:
    Type: Number
    Default: 5
    MinValue: 2
    MaxValue: 1000
    Description: How many suites are checked at once. Each has one Athena query in flight.
  MaxBytesPerQuery:
    Type: Number
    Default: 1000000000000
    MinValue: 10000000
    Description: Athena cancels a query that scans more, and its checks are unverified. The default is 1 TB, or 5 dollars.
  RepeatPagesAfterMinutes:
    Type: Number
    Default: 60
    MinValue: 0
    MaxValue: 1440
    Description: A page that nobody has acknowledged is sent again after this long. 0 never sends one again.
  KmsKeyArn:
    Type: String
    Default: ""
    AllowedPattern: ^(arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/.+)?$
    Description: Your own key for the stack's buckets, registry and alerts. Empty leaves the keys to AWS.
  LakeKmsKeyArns:
    Type: CommaDelimitedList
    Default: ""
    Description: The keys that the lake's files, or its Glue catalog, are encrypted with.
  AdminGroup:
    Type: String
    Default: lakepact-admins
    AllowedPattern: ^\S{1,128}$
    Description: The group whose members see everything on the dashboard.
  OidcIssuer:
    Type: String
    Default: ""
    AllowedPattern: ^(https://.+)?$
    Description: The address of your company's OIDC provider. Empty signs people in with passwords kept in Cognito.
  OidcClientId:
    Type: String
    Default: ""
    Description: The client that the provider has for the dashboard.
  OidcSecretName:
    Type: String
    Default: ""
    Description: The secret in Secrets Manager that holds that client's secret, as plain text.
  OidcScopes:
    Type: String
    Default: openid email profile
    Description: What to ask the provider for. Some send groups only for a scope of that name.
  OidcGroupsClaim:
    Type: String
    Default: groups
    Description: The provider's claim that lists a person's groups.

Conditions:
  HasKey: !Not [!Equals [!Ref KmsKeyArn, ""]]
  HasLakeKeys: !Not [!Equals [!Join ["", !Ref LakeKmsKeyArns], ""]]

Globals:
  Function:
    Runtime: python3.13
    Architectures: [arm64]
    Handler: handler.handler
    MemorySize: 1024
    Timeout: 300
    Layers: [!Ref CoreLayer]
    Environment:
      Variables:
        POWERTOOLS_SERVICE_NAME: lakepact
        INBOX_BUCKET: !Ref InboxBucket
        RESULTS_BUCKET: !Ref ResultsBucket
        RELEASES_BUCKET: !Ref ReleasesBucket
        REGISTRY_TABLE: !Ref Registry
        INGEST_QUEUE_URL: !Ref IngestQueue
        GATE_QUEUE_URL: !Ref GateQueue
        CHECK_QUEUE_URL: !Ref CheckQueue
        CHECK_QUEUE_ARN: !GetAtt CheckQueue.Arn
        PUBLISH_QUEUE_URL: !Ref PublishQueue
        SCHEDULE_GROUP: !Ref Schedules
        SCHEDULER_ROLE_ARN: !GetAtt SchedulerRole.Arn
        ALERTS_TOPIC: !Ref Alerts
        SCRATCH_DATABASE: !Ref ScratchDatabase
        LAKE_DATABASES: !Join [",", !Ref LakeDatabases]
        LAKE_BUCKETS: !Join [",", !Ref LakeBuckets]
        MAX_CONCURRENT_RUNS: !Ref MaxConcurrentRuns
        REPEAT_PAGES_AFTER_MINUTES: !Ref RepeatPagesAfterMinutes
        STACK_NAME: !Ref AWS::StackName
        VARIABLES: !Ref Variables

Resources:

  # ---- Stores

  InboxBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: !If [HasKey, true, false]
            ServerSideEncryptionByDefault:
              SSEAlgorithm: !If [HasKey, aws:kms, AES256]
              KMSMasterKeyID: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      LifecycleConfiguration:
        Rules: [{Id: unfinished, Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 2}}]
      VersioningConfiguration: {Status: Enabled}
      NotificationConfiguration:
        EventBridgeConfiguration: {EventBridgeEnabled: true}

  InboxBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref InboxBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt InboxBucket.Arn, !Sub "${InboxBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  ResultsBucket:
    Type: AWS::S3::Bucket
    Metadata:
      checkov:
        skip: [{id: CKV_AWS_21, comment: Runs are written once and the rest is derived. Samples must really expire.}]
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: !If [HasKey, true, false]
            ServerSideEncryptionByDefault:
              SSEAlgorithm: !If [HasKey, aws:kms, AES256]
              KMSMasterKeyID: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      LifecycleConfiguration:
        Rules:
          - {Id: samples, Status: Enabled, Prefix: samples/, ExpirationInDays: 30}
          - {Id: measurements, Status: Enabled, Prefix: measurements/, ExpirationInDays: 30}
          - {Id: watch, Status: Enabled, Prefix: watch/, ExpirationInDays: 400}  # each run rewrites its object's
          - {Id: unfinished, Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 2}}

  ResultsBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref ResultsBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ResultsBucket.Arn, !Sub "${ResultsBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  ReleasesBucket:
    Type: AWS::S3::Bucket
    Metadata:
      checkov:
        skip: [{id: CKV_AWS_21, comment: A release is written once. Quarantined rows must really go when deleted.}]
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - BucketKeyEnabled: !If [HasKey, true, false]
            ServerSideEncryptionByDefault:
              SSEAlgorithm: !If [HasKey, aws:kms, AES256]
              KMSMasterKeyID: !If [HasKey, !Ref KmsKeyArn, !Ref AWS::NoValue]
      LifecycleConfiguration:
        Rules: [{Id: unfinished, Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 2}}]

  ReleasesBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref ReleasesBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: OnlyOverTls
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ReleasesBucket.Arn, !Sub "${ReleasesBucket.Arn}/*"]
            Condition: {Bool: {aws:SecureTransport: "false"}}

  Registry:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      SSESpecification: !If [HasKey, {SSEEnabled: true, SSEType: KMS, KMSMasterKeyId: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  # ---- Layers

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      ContentUri: layers/
      RetentionPolicy: Delete
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]

  DuckDbLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: arm64}
    Properties:
      ContentUri: layers/
      RetentionPolicy: Delete
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [arm64]

  # ---- Ingest: an upload becomes a registered, scheduled contract

  ContractChanged:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.s3]
        detail-type: [Object Created, Object Deleted]
        detail:
          bucket: {name: [!Ref InboxBucket]}
          object: {key: [{prefix: contracts/}, {prefix: triggers/}, {prefix: responses/}, teams.yaml]}
      Targets: [{Id: queue, Arn: !GetAtt IngestQueue.Arn}]

  IngestQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref IngestQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt IngestQueue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !GetAtt ContractChanged.Arn}}

  IngestQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt IngestDeadLetters.Arn, maxReceiveCount: 5}

  IngestDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  IngestLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  IngestFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/ingest/
      LoggingConfig: {LogGroup: !Ref IngestLogs}
      Events:
        Uploads:
          Type: SQS
          Properties:
            Queue: !GetAtt IngestQueue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 5}
      Policies:
        - !Ref ReadContracts
        - Statement:
            - Effect: Allow
              Action: s3:ListBucketVersions
              Resource: !GetAtt InboxBucket.Arn
            - Effect: Allow
              Action: s3:GetObjectVersion
              Resource:
                - !Sub ${InboxBucket.Arn}/contracts/*
                - !Sub ${InboxBucket.Arn}/triggers/*
                - !Sub ${InboxBucket.Arn}/responses/*
                - !Sub ${InboxBucket.Arn}/teams.yaml
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource:
                - !Sub ${ResultsBucket.Arn}/documents/*
                - !Sub ${ResultsBucket.Arn}/receipts/*
                - !Sub ${ResultsBucket.Arn}/teams.json
            - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${ResultsBucket.Arn}/incidents/*"}
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt Registry.Arn
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt IngestQueue.Arn, !GetAtt CheckQueue.Arn, !GetAtt PublishQueue.Arn]
            - {Effect: Allow, Action: sqs:ChangeMessageVisibility, Resource: !GetAtt IngestQueue.Arn}
            - Effect: Allow
              Action: [scheduler:CreateSchedule, scheduler:DeleteSchedule]
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Schedules}/*
            - Effect: Allow
              Action: scheduler:ListSchedules  # it takes no narrower resource
              Resource: "*"
            - Effect: Allow
              Action: iam:PassRole
              Resource: !GetAtt SchedulerRole.Arn

  ReadContracts:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What every function needs to load a registered contract.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query]
            Resource: !GetAtt Registry.Arn
          - Effect: Allow
            Action: s3:GetObject
            Resource: [!Sub "${ResultsBucket.Arn}/documents/*", !Sub "${ResultsBucket.Arn}/teams.json"]
          - Effect: Allow
            Action: s3:ListBucket  # without it, a key that is not there is refused, not reported as missing
            Resource: !GetAtt ResultsBucket.Arn
          - !If
            - HasKey
            - {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref KmsKeyArn}
            - !Ref AWS::NoValue

  # ---- Check: a schedule fires, and Athena measures a suite

  Schedules:
    Type: AWS::Scheduler::ScheduleGroup

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: scheduler.amazonaws.com}
            Action: sts:AssumeRole
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: ask-for-runs
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: sqs:SendMessage, Resource: [!GetAtt CheckQueue.Arn, !GetAtt SweepQueue.Arn]}

  ReadTheLake:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read the named databases and buckets. Nothing in this stack can write to them.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Joining a list with the start of an ARN, and splitting it again, makes an ARN of each name.
          - Sid: ReadTheLakesCatalog
            Effect: Allow
            Action:
              - glue:GetDatabase
              - glue:GetDatabases
              - glue:GetTable
              - glue:GetTables
              - glue:GetPartition
              - glue:GetPartitions
              - glue:BatchGetPartition
            Resource: !Split
              - ","
              - !Sub
                - arn:*:glue:*:*:catalog,arn:*:glue:*:*:database/${Databases},arn:*:glue:*:*:table/${Tables}/*
                - Databases: !Join [",arn:*:glue:*:*:database/", !Ref LakeDatabases]
                  Tables: !Join ["/*,arn:*:glue:*:*:table/", !Ref LakeDatabases]
          - Sid: ReadTheLakesFiles
            Effect: Allow
            Action: [s3:GetObject, s3:ListBucket, s3:GetBucketLocation]
            Resource: !Split
              - ","
              - !Sub
                - arn:*:s3:::${Buckets},arn:*:s3:::${Objects}/*
                - Buckets: !Join [",arn:*:s3:::", !Ref LakeBuckets]
                  Objects: !Join ["/*,arn:*:s3:::", !Ref LakeBuckets]
          - !If [HasLakeKeys, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref LakeKmsKeyArns}, !Ref AWS::NoValue]

  # No function is given sts:AssumeRole. A team's role names them in its trust policy, which is enough in one account.
  RunQueries:
    Type: AWS::IAM::ManagedPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Run queries in the stack's workgroup. It gives nothing of the lake.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - athena:GetWorkGroup
              - athena:StartQueryExecution
              - athena:GetQueryExecution
              - athena:GetQueryResults
              - athena:StopQueryExecution
            Resource: !Sub arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${WorkGroup}
          - Sid: NoViewReadsTheStacksOwnFiles
            Effect: Deny
            Action: [s3:GetObject, s3:ListBucket]
            Resource:
              - !GetAtt InboxBucket.Arn
              - !GetAtt ResultsBucket.Arn
              - !Sub ${InboxBucket.Arn}/*
              - !Sub ${ResultsBucket.Arn}/*
            Condition: {ForAnyValue:StringEquals: {aws:CalledVia: athena.amazonaws.com}}
          - Sid: ReadScratchTables
            Effect: Allow
            Action: [glue:GetDatabase, glue:GetTable, glue:GetPartition, glue:GetPartitions, glue:BatchGetPartition]
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${ScratchDatabase}
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${ScratchDatabase}/*
          - Sid: QueriesStartInTheDefaultDatabase
            Effect: Allow
            Action: glue:GetDatabase
            Resource: !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/default
          - Effect: Allow
            Action: lakeformation:GetDataAccess  # it takes no resource, and gives only what Lake Formation grants
            Resource: "*"

  WorkGroup:
    Type: AWS::Athena::WorkGroup
    Properties:
      Name: !Ref AWS::StackName
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        EnforceWorkGroupConfiguration: true
        BytesScannedCutoffPerQuery: !Ref MaxBytesPerQuery
        EngineVersion: {SelectedEngineVersion: Athena engine version 3}
        # Not in a bucket, where one team's table could be pointed at the results of another's queries.
        ManagedQueryResultsConfiguration: {Enabled: true}

  ScratchDatabase:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput:
        # From the stack's id, since a stack's name may have capitals and a database's may not.
        Name: !Sub
          - lakepact_${Id}
          - Id: !Select [0, !Split ["-", !Select [2, !Split ["/", !Ref AWS::StackId]]]]
        Description: Tables that Lakepact defines over the lake's files. It holds no data.
        # Under Lake Formation too, whoever queries one of them reads its files with their own rights in IAM.
        CreateTableDefaultPermissions:
          - {Principal: {DataLakePrincipalIdentifier: IAM_ALLOWED_PRINCIPALS}, Permissions: [ALL]}

  CheckQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 5400  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CheckDeadLetters.Arn, maxReceiveCount: 5}

  CheckDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  CheckLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  CheckFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/check/
      Layers: [!Ref DuckDbLayer]
      Timeout: 900
      MemorySize: 2048
      EphemeralStorage: {Size: 10240}
      LoggingConfig: {LogGroup: !Ref CheckLogs}
      Environment:
        Variables:
          ENGINE: athena
          WORKGROUP: !Ref WorkGroup
      Events:
        Runs:
          Type: SQS
          Properties:
            Queue: !GetAtt CheckQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrentRuns}
      Policies:
        - !Ref ReadContracts
        - !Ref ReadTheLake
        - !Ref RunQueries
        - Statement:
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource:
                - !Sub ${ResultsBucket.Arn}/runs/*
                - !Sub ${ResultsBucket.Arn}/samples/*
                - !Sub ${ResultsBucket.Arn}/measurements/*
                - !Sub ${ResultsBucket.Arn}/watch/*
                - !Sub ${ResultsBucket.Arn}/profiles/*
            - {Effect: Allow, Action: sqs:ChangeMessageVisibility, Resource: !GetAtt CheckQueue.Arn}
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt Registry.Arn
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt PublishQueue.Arn
            - Sid: ResumeALongQuery
              Effect: Allow
              Action: [scheduler:CreateSchedule, scheduler:DeleteSchedule]  # it deletes itself once it has fired
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Schedules}/resume.*
            - Effect: Allow
              Action: iam:PassRole
              Resource: !GetAtt SchedulerRole.Arn
            - Sid: DefineScratchTables
              Effect: Allow
              Action: [glue:CreateTable, glue:BatchCreatePartition, glue:BatchDeletePartition]
              Resource:
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${ScratchDatabase}
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${ScratchDatabase}/*
            - !If
              - HasLakeKeys
              - Sid: DefineThemInAnEncryptedCatalog
                Effect: Allow
                Action: [kms:Encrypt, kms:GenerateDataKey]
                Resource: !Ref LakeKmsKeyArns
                Condition: {StringEquals: {kms:ViaService: !Sub "glue.${AWS::Region}.amazonaws.com"}}
              - !Ref AWS::NoValue

  # ---- Gate: a delivery is released or held

  DeliveryArrived:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.s3]
        detail-type: [Object Created]
        detail:
          bucket: {name: [!Ref InboxBucket]}
          object: {key: [{prefix: deliveries/}]}
      Targets: [{Id: queue, Arn: !GetAtt GateQueue.Arn}]

  GateQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref GateQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt GateQueue.Arn
            Condition: {ArnEquals: {aws:SourceArn: !GetAtt DeliveryArrived.Arn}}

  GateQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 5400  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt GateDeadLetters.Arn, maxReceiveCount: 5}

  GateDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  GateLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  GateFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/gate/
      Layers: [!Ref DuckDbLayer]
      Timeout: 900
      MemorySize: 3008
      EphemeralStorage: {Size: 10240}
      LoggingConfig: {LogGroup: !Ref GateLogs}
      Events:
        Deliveries:
          Type: SQS
          Properties:
            Queue: !GetAtt GateQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}
      Policies:
        - !Ref ReadContracts
        - !Ref ReadTheLake  # for the targets of relationships
        - Statement:
            - Effect: Allow
              Action: s3:ListBucketVersions
              Resource: !GetAtt InboxBucket.Arn
            - Effect: Allow
              Action: s3:GetObjectVersion
              Resource: !Sub ${InboxBucket.Arn}/deliveries/*
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${ReleasesBucket.Arn}/*", !Sub "${ResultsBucket.Arn}/receipts/deliveries/*"]
            - Effect: Allow
              Action: s3:PutObject  # the results of an object that has no table
              Resource:
                - !Sub ${ResultsBucket.Arn}/runs/*-release.json
                - !Sub ${ResultsBucket.Arn}/samples/*-release.json
            - Effect: Allow
              Action: s3:ListBucket
              Resource: !GetAtt ReleasesBucket.Arn
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt Registry.Arn
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: !GetAtt PublishQueue.Arn
            - {Effect: Allow, Action: sqs:ChangeMessageVisibility, Resource: !GetAtt GateQueue.Arn}
            - Effect: Allow
              Action: events:PutEvents
              Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default

  ReadReleases:
    Type: AWS::IAM::ManagedPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: For whatever loads the deliveries that passed.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${ReleasesBucket.Arn}/releases/*"}
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt ReleasesBucket.Arn
            Condition: {StringLike: {s3:prefix: releases/*}}
          - !If [HasKey, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  ReadQuarantine:
    Type: AWS::IAM::ManagedPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: For those who may see the rows and deliveries that did not pass.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: s3:GetObject, Resource: !Sub "${ReleasesBucket.Arn}/quarantine/*"}
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt ReleasesBucket.Arn
            Condition: {StringLike: {s3:prefix: quarantine/*}}
          - !If [HasKey, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]

  # ---- Publish: runs and receipts become the compliance JSON, incidents and alerts

  Alerts:
    Type: AWS::SNS::Topic
    Properties:
      KmsMasterKeyId: !If [HasKey, !Ref KmsKeyArn, alias/aws/sns]

  PublishQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt PublishDeadLetters.Arn, maxReceiveCount: 5}

  PublishDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  PublishLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  PublishFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/publish/
      LoggingConfig: {LogGroup: !Ref PublishLogs}
      Environment:
        Variables:
          DASHBOARD_URL: !GetAtt Dashboard.Outputs.Url
      Events:
        Changes:
          Type: SQS
          Properties:
            Queue: !GetAtt PublishQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}
      Policies:
        - !Ref ReadContracts
        - Statement:
            - Effect: Allow
              Action: s3:ListBucketVersions
              Resource: !GetAtt InboxBucket.Arn
            - Effect: Allow
              Action: s3:GetObject
              Resource:
                - !Sub ${ResultsBucket.Arn}/runs/*
                - !Sub ${ResultsBucket.Arn}/samples/*
                - !Sub ${ResultsBucket.Arn}/receipts/*
                - !Sub ${ResultsBucket.Arn}/profiles/*
            - Effect: Allow
              Action: [s3:GetObject, s3:PutObject]
              Resource: [!Sub "${ResultsBucket.Arn}/compliance/*", !Sub "${ResultsBucket.Arn}/incidents/*"]
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt Registry.Arn
            - {Effect: Allow, Action: [sqs:SendMessage, sqs:ChangeMessageVisibility], Resource: !GetAtt PublishQueue.Arn}
            - {Effect: Allow, Action: sns:Publish, Resource: !Ref Alerts}
            - Effect: Allow
              Action: events:PutEvents
              Resource: !Sub arn:${AWS::Partition}:events:${AWS::Region}:${AWS::AccountId}:event-bus/default

  # ---- Sweep: what a lost event, or the passing of time, has left undone

  Sweeps:
    Type: AWS::Scheduler::ScheduleGroup

  HourlySweep:
    Type: AWS::Scheduler::Schedule
    Properties:
      GroupName: !Ref Sweeps
      ScheduleExpression: cron(7 * * * ? *)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target:
        Arn: !GetAtt SweepQueue.Arn
        RoleArn: !GetAtt SchedulerRole.Arn
        Input: '{"format_version": 1, "full": false}'

  DailySweep:
    Type: AWS::Scheduler::Schedule
    Properties:
      GroupName: !Ref Sweeps
      ScheduleExpression: cron(37 3 * * ? *)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target:
        Arn: !GetAtt SweepQueue.Arn
        RoleArn: !GetAtt SchedulerRole.Arn
        Input: '{"format_version": 1, "full": true}'

  SweepQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800  # six times the function's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt SweepDeadLetters.Arn, maxReceiveCount: 5}

  SweepDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  SweepLogs:
    Type: AWS::Logs::LogGroup
    Properties: {RetentionInDays: 90}

  SweepFunction:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: functions/sweep/
      LoggingConfig: {LogGroup: !Ref SweepLogs}
      Events:
        Sweeps:
          Type: SQS
          Properties:
            Queue: !GetAtt SweepQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}
      Policies:
        - Statement:
            - {Effect: Allow, Action: dynamodb:Query, Resource: !GetAtt Registry.Arn}
            - !If [HasKey, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref KmsKeyArn}, !Ref AWS::NoValue]
            - !If [HasLakeKeys, {Effect: Allow, Action: kms:Decrypt, Resource: !Ref LakeKmsKeyArns}, !Ref AWS::NoValue]
            - {Effect: Allow, Action: s3:ListBucketVersions, Resource: !GetAtt InboxBucket.Arn}
            - {Effect: Allow, Action: s3:ListBucket, Resource: !GetAtt ResultsBucket.Arn}
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt IngestQueue.Arn, !GetAtt GateQueue.Arn, !GetAtt PublishQueue.Arn]
            - {Effect: Allow, Action: sqs:ChangeMessageVisibility, Resource: !GetAtt SweepQueue.Arn}
            - Effect: Allow
              Action: scheduler:ListSchedules  # it takes no narrower resource
              Resource: "*"
            - Effect: Allow
              Action: scheduler:GetSchedule
              Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${Schedules}/*
            - Effect: Allow
              Action: [glue:GetTables, glue:BatchDeleteTable]
              Resource:
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${ScratchDatabase}
                - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${ScratchDatabase}/*

  # ---- People

  Dashboard:
    Type: AWS::Serverless::Application
    Properties:
      Location: stacks/dashboard.yaml
      Parameters:
        CoreLayer: !Ref CoreLayer
        ResultsBucket: !Ref ResultsBucket
        Registry: !Ref Registry
        KmsKeyArn: !Ref KmsKeyArn
        AdminGroup: !Ref AdminGroup
        OidcIssuer: !Ref OidcIssuer
        OidcClientId: !Ref OidcClientId
        OidcSecretName: !Ref OidcSecretName
        OidcScopes: !Ref OidcScopes
        OidcGroupsClaim: !Ref OidcGroupsClaim

  TeamWriter:
    Type: AWS::IAM::ManagedPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Upload for the team that the tag lakepact-team names, and read its receipts and results.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:PutObject, s3:AbortMultipartUpload, s3:DeleteObject]  # and no version: they are the history
            Resource:
              - !Sub ${InboxBucket.Arn}/contracts/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${InboxBucket.Arn}/deliveries/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${InboxBucket.Arn}/triggers/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${InboxBucket.Arn}/responses/${!aws:PrincipalTag/lakepact-team}/*
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt InboxBucket.Arn
            Condition:
              StringLike:
                s3:prefix:
                  - contracts/${aws:PrincipalTag/lakepact-team}/*
                  - deliveries/${aws:PrincipalTag/lakepact-team}/*
                  - responses/${aws:PrincipalTag/lakepact-team}/*
          # Each folder is named, since a * before the team would also match another team's file of that name.
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub ${ResultsBucket.Arn}/receipts/contracts/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/receipts/deliveries/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/receipts/triggers/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/receipts/responses/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/runs/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/samples/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/profiles/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/documents/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/compliance/contracts/${!aws:PrincipalTag/lakepact-team}/*
              - !Sub ${ResultsBucket.Arn}/compliance/exports/${!aws:PrincipalTag/lakepact-team}/*
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt ResultsBucket.Arn
            Condition:
              StringLike:
                s3:prefix:
                  - receipts/contracts/${aws:PrincipalTag/lakepact-team}/*
                  - receipts/deliveries/${aws:PrincipalTag/lakepact-team}/*
                  - receipts/triggers/${aws:PrincipalTag/lakepact-team}/*
                  - receipts/responses/${aws:PrincipalTag/lakepact-team}/*
                  - runs/${aws:PrincipalTag/lakepact-team}/*
                  - profiles/${aws:PrincipalTag/lakepact-team}/*
                  - compliance/contracts/${aws:PrincipalTag/lakepact-team}/*
          - {Effect: Allow, Action: cloudformation:DescribeStacks, Resource: !Ref AWS::StackId}
          - !If
            - HasKey
            - {Effect: Allow, Action: [kms:Decrypt, kms:GenerateDataKey], Resource: !Ref KmsKeyArn}
            - !Ref AWS::NoValue

  # ---- Alarms: for whoever runs the stack

  Alarms:
    Type: AWS::SNS::Topic
    Metadata:
      checkov:
        skip: [{id: CKV_AWS_26, comment: CloudWatch cannot use the key that AWS keeps for SNS. An alarm holds no data.}]

  IngestAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The ingest function gave up on a message. Read its log, then redrive its dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt IngestDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  CheckAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The check function gave up on a message. Read its log, then redrive its dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt CheckDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  GateAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The gate function gave up on a message. Read its log, then redrive its dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt GateDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  PublishAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The publish function gave up on a message. Read its log, then redrive its dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt PublishDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SweepAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The sweep function gave up on a message. Read its log, then redrive its dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt SweepDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SilenceAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has finished for three hours, so the stack's schedules or functions have stopped.
      Namespace: AWS/SQS
      MetricName: NumberOfMessagesDeleted
      Dimensions: [{Name: QueueName, Value: !GetAtt SweepQueue.QueueName}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 3
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Alarms]

Outputs:
  DashboardUrl:
    Description: The dashboard.
    Value: !GetAtt Dashboard.Outputs.Url
  UserPool:
    Description: The Cognito user pool of those who may sign in to it.
    Value: !GetAtt Dashboard.Outputs.UserPool
  OidcRedirectUri:
    Description: What your OIDC provider must allow as its client's redirect address.
    Value: !GetAtt Dashboard.Outputs.OidcRedirectUri
  TeamWriterPolicy:
    Description: Attach it to a role that is tagged with lakepact-team, to let it upload for that team.
    Value: !Ref TeamWriter
  TeamRolePolicy:
    Description: Attach it to each role that teams.yaml names.
    Value: !Ref RunQueries
  CheckRole:
    Description: The role that reads the lake. Name it in Lake Formation's grants, and in a team's role's trust policy.
    Value: !GetAtt CheckFunctionRole.Arn
  GateRole:
    Description: The role that reads what a delivery's relationships lead to. Name it wherever CheckRole is named.
    Value: !GetAtt GateFunctionRole.Arn
  ScratchDatabase:
    Description: The Glue database of the tables that the stack defines over the lake's files.
    Value: !Ref ScratchDatabase
  InboxBucket:
    Description: Upload under contracts/<team>/ and deliveries/<team>/<contract>/<object>/.
    Value: !Ref InboxBucket
  ResultsBucket:
    Description: Holds receipts/, runs/ and compliance/.
    Value: !Ref ResultsBucket
  RegistryTable:
    Description: The command line reads each contract's summary from it.
    Value: !Ref Registry
  AlertsTopic:
    Description: Incidents. Subscribe with a filter on team, severity, urgency or event.
    Value: !Ref Alerts
  AlarmsTopic:
    Description: Trouble with the stack itself. Subscribe whoever runs it.
    Value: !Ref Alarms
  SweepQueue:
    Description: Where `lakepact rebuild` asks for a sweep.
    Value: !Ref SweepQueue
  WorkGroup:
    Description: The Athena workgroup in which the checks run.
    Value: !Ref WorkGroup
  ReleasesBucket:
    Description: Holds releases/ and quarantine/.
    Value: !Ref ReleasesBucket
  ReadReleasesPolicy:
    Description: Attach it to whatever loads releases.
    Value: !Ref ReadReleases
  ReadQuarantinePolicy:
    Description: Attach it to those who may see what did not pass.
    Value: !Ref ReadQuarantine
