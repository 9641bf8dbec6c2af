site_name: tfraw
site_description: TensorFlow's C++ API for Python and any other FFI, from the stock pip wheel
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [manual/hooks.py]
watch: [README.md, examples, manual]
exclude_docs: "*.dot"
validation:
  links:
    anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.prune, navigation.tabs, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey, accent: deep orange }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey, accent: deep orange }
extra_css: [site.css]

plugins:
  - search:
      separator: '[\s\-,.:;!=\[\]()<>"/]+'

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
      - troubleshooting.md
  - Guides:
      - data.md
      - kernel.md
      - graphs.md
      - models.md
      - files.md
      - live.md
      - callbacks.md
      - add-ons.md
      - deploy.md
      - embedding.md
      - java.md
  - Examples: examples.md
  - Reference:
      - reference.md
      - cpp-to-python.md
      - ownership.md
      - javacpp.md
      - builds.md
      - listings.md
      - rules.md
      - versions.md
      - Worked classes:
          - classes/allocator.md
          - classes/function-library-definition.md
          - classes/kernel-and-device-op.md
          - classes/params.md
          - classes/stage-attrs.md
  - Internals:
      - architecture.md
      - internals.md
      - benchmarks.md
      - sweep.md
