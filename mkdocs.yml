site_name: rummy-env
strict: true
site_dir: build/site
use_directory_urls: false
exclude_docs: |
  /*.py
  __pycache__/
hooks: [docs/site_hooks.py]
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            show_root_heading: true
            show_source: false
            show_bases: false
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]

nav:
  - Start:
      - index.md
      - tutorial.md
      - interfaces.md
      - play.md
      - glossary.md
  - Guides:
      - training.md
      - own-training.md
      - ecosystem.md
      - evaluation.md
      - memory.md
      - tournaments.md
      - reports.md
      - replays.md
      - analyze.md
      - review.md
      - game-theory.md
      - solving.md
      - search.md
      - beliefs.md
      - language-models.md
      - fine-tuning.md
      - openspiel.md
      - positions.md
      - records.md
      - following.md
      - programs.md
      - workers.md
      - compiling.md
      - adding-a-game.md
  - Games:
      - gin.md
      - rummy.md
      - rummy500.md
      - three_thirteen.md
      - indian.md
      - kalooki51.md
      - kalooki.md
      - canasta.md
      - tables.md
  - Reference:
      - interfaces-reference.md
      - spaces.md
      - any-table.md
      - any-rules.md
      - events.md
      - agents.md
      - analysis.md
      - pretrained.md
      - training-reference.md
      - tournaments-reference.md
      - formats.md
      - api.md
      - benchmarks.md
      - compatibility.md
      - CHANGELOG.md
      - architecture.md
