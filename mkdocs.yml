# `make docs` links the pages into build/manual, so that they keep the paths they have in a clone.
site_name: drotheory
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
strict: true
exclude_docs: |
  __pycache__/
  /docs/site/*.py
  /docs/site/*.txt
validation:
  anchors: warn
  absolute_links: warn
  unrecognized_links: warn
hooks: [docs/site/pages.py]
extra_css: [docs/site/style.css]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.arithmatex: { generic: true }
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [griffe_sphinx, docs/site/examples.py]
            filters: public
            heading_level: 2
            members_order: [__all__, source]
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_if_no_docstring: true
            show_root_full_path: true
            show_root_heading: true
            show_source: false

nav:
  - Start here: README.md
  - Guides:
      - Test a theorem: docs/tutorial.md
      - Plot a bound: docs/envelopes.md
      - Check Theorem 1: docs/batch-size.md
      - Train with a robust loss: docs/pytorch.md
  - Reference:
      - docs/terms.md
      - Claims:
          - docs/claims.md
          - docs/laws.md
          - docs/function-classes.md
      - Losses:
          - docs/weight-sets.md
          - docs/robust-learning.md
          - docs/certificates.md
          - docs/evaluate.md
          - docs/bounds.md
          - docs/robust-means.md
      - Networks:
          - docs/audit.md
          - docs/training.md
          - docs/sweeps.md
      - docs/command-line.md
      - API:
          - docs/api/README.md
          - docs/api/weights.md
          - docs/api/verify.md
          - docs/api/bounds.md
          - docs/api/estimators.md
          - docs/api/train.md
          - docs/api/plots.md
  - Derivations:
      - docs/errata.md
      - Bounds and algorithms: docs/derivations.md
      - docs/refutation.md
      - docs/proofs.md
      - docs/engine.md
  - Measurements:
      - docs/wsgd-results.md
      - docs/measurements.md
      - docs/speed.md
      - figures/README.md
  - Contributing:
      - docs/development.md
      - Changelog: CHANGELOG.md
