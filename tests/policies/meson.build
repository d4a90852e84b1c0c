sources = files('models.cpp')
