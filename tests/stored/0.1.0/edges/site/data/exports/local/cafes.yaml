apiVersion: v3.2.0
kind: DataContract
id: cafes
version: 1.0.0
status: active
schema:
  - name: t
    properties:
      - name: id
        logicalType: integer
servers:
  - server: lake
    type: athena
    schema: stored
description:
  purpose: Cafés in Zürich, priced in €
