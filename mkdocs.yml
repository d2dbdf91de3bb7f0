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
  - Terms and notation: docs/terms.md
  - Changelog: CHANGELOG.md
  - Guides:
      - Check a lemma: docs/tutorial.md
      - Evaluate a file of losses: docs/evaluate.md
      - Fit a robust model: docs/robust-learning.md
      - Certify a model: docs/certificates.md
      - Use your own PyTorch loop: docs/pytorch.md
      - Accumulate gradients: docs/accumulation.md
      - Choose a batch size: docs/batch-size.md
      - Audit a network: docs/audit.md
      - Learn under heavy tails: docs/robust-descent.md
  - Reference:
      - Claims:
          - docs/claims.md
          - docs/laws.md
          - docs/matrices-and-laws.md
          - docs/function-classes.md
          - docs/envelopes.md
          - docs/own-claims.md
      - Robust losses:
          - docs/risks.md
          - docs/weight-sets.md
          - docs/balls.md
          - docs/robust-means.md
      - Generalisation:
          - docs/bounds.md
          - docs/complexity.md
      - Training:
          - docs/training.md
          - docs/data-and-models.md
          - docs/distributed.md
          - docs/sweeps.md
      - Commands and files:
          - docs/command-line.md
          - docs/loss-files.md
          - docs/report.md
      - API:
          - docs/api/README.md
          - docs/api/weights.md
          - docs/api/verify.md
          - docs/api/bounds.md
          - docs/api/estimators.md
          - docs/api/train.md
          - docs/api/plots.md
  - Findings:
      - docs/errata.md
      - docs/known-errata.md
      - figures/README.md
      - docs/wsgd-results.md
      - docs/speed.md
  - Method:
      - docs/refutation.md
      - docs/proofs.md
      - docs/engine.md
      - docs/development.md
