sources = files('matrix.cpp', 'models.cpp')
