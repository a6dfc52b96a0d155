apiVersion: v3.2.0
kind: DataContract
id: payments
name: Card payments
version: 1.0.0
status: active
team: {name: Finance}
servers:
  - {server: lake, type: athena, schema: shop}
schema:
  - name: payments
    customProperties:
      - {property: lakepact.period, value: day}
      - {property: lakepact.watch, value: true}  # every rule holds, and only the watch sees the day that came in cents
    properties:
      - {name: payment_id, logicalType: string, primaryKey: true}
      - {name: day, logicalType: date, required: true}
      - {name: card, logicalType: string, required: true}
      - {name: amount, logicalType: number, required: true, logicalTypeOptions: {minimum: 0}}
