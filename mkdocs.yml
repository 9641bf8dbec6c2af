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
  - Using tfraw:
      - cpp-to-python.md
      - data.md
      - kernel.md
      - graphs.md
      - files.md
      - models.md
      - live.md
      - callbacks.md
      - ownership.md
      - javacpp.md
      - embedding.md
      - java.md
  - Binding more:
      - add-ons.md
      - add-a-header.md
      - listings.md
      - check.md
      - rules.md
      - rule-keys.md
      - builds.md
      - new-tensorflow.md
  - Reference:
      - reference.md
      - classes/allocator.md
      - classes/function-library-definition.md
      - classes/kernel-and-device-op.md
      - classes/params.md
      - classes/stage-attrs.md
  - Examples: examples.md
  - About:
      - versions.md
      - benchmarks.md
      - sweep.md
      - architecture.md
