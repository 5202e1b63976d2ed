project:
  type: website

format:
  html:
    theme: cosmo
    toc: true
    # Formulas render without a script from the network.
    html-math-method: mathml

website:
  navbar:
    background: primary
    search: true
  sidebar:
    style: floating
    collapse-level: 1

metadata-files: [nbdev.yml, sidebar.yml]
