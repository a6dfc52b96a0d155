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
  - Write a contract:
      - contracts.md
      - drafting.md
      - importing.md
      - cookbook.md
      - sensitive-data.md
  - Check data:
      - checking.md
      - results.md
      - periods.md
      - watch.md
      - failing-rows.md
      - tables.md
      - databases.md
      - python.md
      - profiles.md
      - cost.md
  - Stop bad files from loading:
      - gate.md
      - releases.md
      - transforms.md
      - iceberg.md
  - Change a contract:
      - changing.md
      - suite-files.md
      - pipelines.md
  - Monitor a lake:
      - stack.md
      - dashboard.md
      - alerts.md
      - on-call.md
  - Run the stack:
      - deploying.md
      - security.md
      - sign-in.md
      - operating.md
  - Trace and audit:
      - products.md
      - lineage.md
      - evidence.md
      - reports.md
  - Contract reference:
      - clauses.md
      - types.md
      - rules.md
      - freshness.md
      - sources.md
      - settings.md
      - other-tools.md
      - unchecked.md
  - Other reference:
      - files.md
      - athena.md
      - formats.md
      - limits.md
      - performance.md
      - glossary.md
  - Contribute:
      - architecture.md
      - developing.md
