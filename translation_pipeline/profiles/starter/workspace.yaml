load_from:
  - python_module: translation_pipeline.definitions
