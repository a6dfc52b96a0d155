apiVersion: v3.2.0
kind: DataContract
id: prose
version: 2.0.0
status: active
schema:
  - name: t
    properties:
      - name: id
        logicalType: integer
        quality:
          - metric: nullValues
            unit: percent
            mustBeLessThan: 10
            customProperties:
              - property: lakepact.check
                value: t.id:nullValues
    quality:
      - type: text
        description: Ids are fair
servers:
  - server: lake
    type: athena
    schema: stored
slaProperties:
  - property: retention
    value: 3
    unit: y
