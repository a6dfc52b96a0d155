apiVersion: v3.2.0
kind: DataContract
id: case
version: 1.0.0
status: active
schema:
- name: t
  properties:
  - name: id
    logicalType: integer
    logicalTypeOptions:
      maximum: 2
servers:
- server: lake
  type: athena
  schema: stored
customProperties:
- property: lakepact.profile
  value: true
