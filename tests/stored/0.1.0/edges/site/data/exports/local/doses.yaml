apiVersion: v3.2.0
kind: DataContract
id: doses
version: 1.0.0
status: active
schema:
  - name: t
    properties:
      - name: id
        logicalType: integer
      - name: dose
        logicalType: integer
        classification: phi
        logicalTypeOptions:
          maximum: 9000
        quality:
          - type: sql
            name: largest
            query: SELECT max(dose) FROM t
            mustBeLessThan: 9000
            customProperties:
              - property: lakepact.check
                value: t.dose:largest
servers:
  - server: lake
    type: athena
    schema: stored
