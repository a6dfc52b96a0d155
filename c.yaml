apiVersion: v3.2.0
kind: DataContract
id: case
version: 1.0.0
status: active
schema:
- name: t
  physicalName: orders
  properties:
  - name: code
    unique: true
  - name: size
    physicalType: string
    required: true
servers:
- server: dev
  type: duckdb
  database: md:shop
  schema: sales
