# `make docs` copies the pages and what they refer to into build/pages, so that one set of links serves here and in a clone.
site_name: choicebench
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false

theme:
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/typed]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            separate_signature: true
            docstring_options: {warn_missing_types: false}

nav:
  - Start:
      - README.md
      - docs/concepts.md
  - Tutorials:
      - Your table: docs/tutorial-data.md
      - Your learner: docs/plugins.md
      - Your dataset: docs/dataset-plugins.md
      - Your metric: docs/metric-plugins.md
  - Results:
      - docs/arena.md
      - docs/context.md
      - docs/workstation.md
      - docs/speed.md
      - Stored runs: results/README.md
  - Running:
      - docs/configs.md
      - docs/search.md
      - docs/clusters.md
      - docs/results.md
      - docs/reports.md
      - docs/thesis.md
  - Data:
      - docs/datasets.md
      - docs/tables.md
  - Learners:
      - docs/arena-learners.md
      - docs/new-learners.md
      - docs/learners.md
      - docs/logit.md
  - The project:
      - docs/reference.md
      - docs/citing.md
      - CONTRIBUTING.md
      - CHANGELOG.md
