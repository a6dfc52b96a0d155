site_name: Lakepact
site_description: Enforce data contracts on an AWS data lake, on a laptop and in a pipeline.
site_dir: build/manual
theme:
  name: readthedocs
  highlightjs: false  # it would load from another site
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Quick start: index.md
  - Contracts:
      - Writing a contract: contracts.md
      - Checking: checking.md
      - Changing a contract: changing.md
      - The gate: gate.md
      - In CI: pipelines.md
  - The stack:
      - Using a stack: stack.md
      - Deploying: deploying.md
      - Security: security.md
      - The dashboard: dashboard.md
      - Incidents and alerts: alerts.md
      - Operating: operating.md
  - Evidence:
      - Products and impact: products.md
      - Profiles and drafts: profiles.md
      - Evidence bundles: evidence.md
      - Transforms and lineage: lineage.md
      - Report releases: reports.md
  - Reference:
      - Clause reference: clauses.md
      - sources.md
      - files.md
      - Limits: limits.md
      - Formats: formats.md
      - Cost and performance: performance.md
      - Architecture: architecture.md
      - Developing: developing.md
