website:
  sidebar:
    contents:
      - index.ipynb
      - section: Tutorials
        contents:
          - tutorials/quick_start.ipynb
          - tutorials/choosing_and_explaining.ipynb
          - tutorials/images.ipynb
          - tutorials/writing_a_variant.ipynb
          - tutorials/coming_from.ipynb
      - section: Models
        contents:
          - models/glvq.ipynb
          - models/grlvq.ipynb
          - models/gmlvq.ipynb
          - models/lgmlvq.ipynb
          - models/gtlvq.ipynb
          - models/rslvq.ipynb
          - models/sigma.ipynb
          - models/likelihood_ratio.ipynb
          - models/roclvq.ipynb
          - models/kohonen.ipynb
      - section: Validation
        contents:
          - validation/perturbation.ipynb
          - validation/mv.ipynb
          - validation/compare.ipynb
          - validation/search.ipynb
          - validation/checks.ipynb
          - validation/candidates.ipynb
          - validation/jobs.ipynb
      - section: The papers
        contents:
          - papers/sigma_paper.ipynb
          - papers/mv_paper.ipynb
          - papers/mv_study.ipynb
      - section: The core
        contents:
          - core/parts.ipynb
          - core/distances.ipynb
          - core/local_distances.ipynb
          - core/costs.ipynb
          - core/likelihood.ipynb
          - core/objective.ipynb
          - core/solvers.ipynb
          - core/online.ipynb
          - core/online_kernels.ipynb
          - core/inputs.ipynb
          - core/rows.ipynb
          - core/initialisers.ipynb
          - core/settings.ipynb
          - core/starting.ipynb
          - core/training.ipynb
          - core/classifier.ipynb
          - core/runtime.ipynb
      - section: Pictures
        contents:
          - view/maps.ipynb
          - view/explain.ipynb
          - view/scores.ipynb
          - view/widgets.ipynb
          - view/style.ipynb
          - view/api_pages.ipynb
      - section: Files
        contents:
          - io/tables.ipynb
          - io/cells.ipynb
          - io/layout.ipynb
          - io/model_files.ipynb
          - io/writing.ipynb
      - cli.ipynb
      - registry.ipynb
      - datasets.ipynb
      - reference.ipynb
