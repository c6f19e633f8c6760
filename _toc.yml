format: jb-book
root: book/index
parts:
  - caption: "At a glance"
    chapters:
      - file: book/explore
      - file: book/results
  - caption: "Part I: Max-margin classifiers"
    chapters:
      - file: book/mixtures/model
      - file: book/mixtures/upper-bound
      - file: book/mixtures/lower-bound
      - file: book/mixtures/isotropic
      - file: book/mixtures/polynomial-decay
      - file: book/mixtures/alignment
      - file: book/mixtures/rare-weak
      - file: book/mixtures/experiments
  - caption: "Part II: Quadratic classifiers"
    chapters:
      - file: book/quadratic/index
      - file: book/quadratic/kernel
      - file: book/quadratic/random-signs
      - file: book/quadratic/complexity
      - file: book/quadratic/computable-bound
      - file: book/quadratic/worst-case-gap
      - file: book/quadratic/solver
      - file: book/quadratic/whitening
  - caption: "Part III: Beyond the papers"
    chapters:
      - file: book/beyond/sharp-risk
  - caption: "Reference"
    chapters:
      - file: book/reference/rerunning
      - file: book/reference/commands
      - file: book/reference/contributing
      - file: book/reference/bibliography
