"""Training. Each method has a module of the same name with `fit(clips, **options) -> Model`."""
