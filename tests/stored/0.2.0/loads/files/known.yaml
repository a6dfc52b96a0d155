kind: Suite
id: case-accepts-t.amount-required
contract: case
clauses:
  t.amount:required:
    accepted:
      until: '2999-01-01'
      reason: lost
      key: [id]
      period: day
      grain: day
      offenders:
        - period: '2026-06-02'
          keys:
            - '2'
