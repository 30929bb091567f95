site_name: teacher
site_description: Learn parameters and formulas for black-box solvers.
use_directory_urls: false  # so that the site also works as a folder of files
strict: true

nav:
  - Start: index.md
  - Make my solver faster:
      - solvers.md
      - programs.md
      - irace.md
      - smac.md
  - Tune my own code:
      - tutorial.md
      - problems.md
      - bounds.md
      - portfolios.md
      - fronts.md
      - multistart.md
  - Learn a rule:
      - formulas.md
      - tours.md
      - branch-and-bound.md
      - scheduling.md
      - bin-packing.md
      - common-subgraph.md
      - scip.md
      - test-generation.md
      - placement.md
  - Read the result:
      - inspecting.md
      - method.md
  - Run at scale:
      - running.md
      - clusters.md
  - Extend the search:
      - extending.md
      - architecture.md
  - Reference:
      - commands.md
      - reference/options.md
      - reference/problems.md
      - reference/studies.md
      - reference/multistart.md
      - reference/search.md
  - Results:
      - results/index.md
      - results/tuning.md
      - results/solvers.md
      - results/formulas.md
      - results/raw-data.md
      - results/portfolios.md
      - results/speed.md
      - results/multistart.md
      - results/circuits.md
      - results/scip.md
      - comparison.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

hooks: [.ci/docs_hooks.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., problems]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: [.ci/docs_hooks.py:Conventions]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
