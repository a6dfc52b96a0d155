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
    primaryKey: true
  - name: day
    logicalType: date
  - name: amount
    logicalType: integer
    required: true
  customProperties:
  - property: lakepact.watch
    value: true
servers:
- server: lake
  type: athena
  schema: loads
