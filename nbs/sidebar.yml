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
      - section: Studies
        contents:
          - studies/study.ipynb
          - studies/auto.ipynb
          - studies/shortlist.ipynb
          - studies/race.ipynb
          - studies/choice.ipynb
          - studies/baselines.ipynb
          - studies/scores.ipynb
          - studies/notices.ipynb
          - studies/insight.ipynb
          - studies/result.ipynb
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
          - models/warped.ipynb
          - models/kohonen.ipynb
      - section: Reasons
        contents:
          - reasons/explain.ipynb
          - reasons/counterfactual.ipynb
          - reasons/changes.ipynb
          - reasons/planes.ipynb
      - section: Validation
        contents:
          - validation/perturbation.ipynb
          - validation/mv.ipynb
          - validation/compare.ipynb
          - validation/search.ipynb
          - validation/candidates.ipynb
          - validation/splits.ipynb
          - validation/rounds.ipynb
          - validation/jobs.ipynb
          - validation/helpers.ipynb
      - section: The papers
        contents:
          - papers/sigma_paper.ipynb
          - papers/mv_paper.ipynb
          - papers/mv_study.ipynb
          - papers/mv_tables.ipynb
      - section: The parts
        contents:
          - parts/contract.ipynb
          - parts/gradients.ipynb
          - parts/distances.ipynb
          - parts/local_distances.ipynb
          - parts/gaps.ipynb
          - parts/sparsity.ipynb
          - parts/span.ipynb
          - parts/warp.ipynb
          - parts/margin.ipynb
          - parts/likelihood.ipynb
          - parts/probabilities.ipynb
          - parts/risk.ipynb
          - parts/offsets.ipynb
          - parts/initialisers.ipynb
          - parts/joining.ipynb
          - parts/objective.ipynb
          - parts/solver.ipynb
          - parts/quasi_newton.ipynb
          - parts/batch_solvers.ipynb
          - parts/online.ipynb
          - parts/online_kernels.ipynb
      - section: Features
        contents:
          - features/labels.ipynb
          - features/levels.ipynb
          - features/columns.ipynb
          - features/taming.ipynb
          - features/scaling.ipynb
          - features/rows.ipynb
          - features/reuse.ipynb
      - section: The core
        contents:
          - core/parameters.ipynb
          - core/settings.ipynb
          - core/state.ipynb
          - core/reading.ipynb
          - core/starting.ipynb
          - core/monitor.ipynb
          - core/training.ipynb
          - core/fitting.ipynb
          - core/fitted.ipynb
          - core/predicting.ipynb
          - core/classifier.ipynb
      - section: Pictures
        contents:
          - view/maps.ipynb
          - view/explain.ipynb
          - view/scores.ipynb
          - view/performance.ipynb
          - view/figures.ipynb
          - view/report.ipynb
          - view/page.ipynb
          - view/widgets.ipynb
          - view/style.ipynb
          - view/api_pages.ipynb
      - section: Files
        contents:
          - io/tables.ipynb
          - io/cells.ipynb
          - io/layout.ipynb
          - io/model_files.ipynb
          - io/values.ipynb
          - io/migration.ipynb
          - io/writing.ipynb
      - cli.ipynb
      - registry.ipynb
      - checks.ipynb
      - arguments.ipynb
      - runtime.ipynb
      - threads.ipynb
      - datasets.ipynb
      - reference.ipynb
