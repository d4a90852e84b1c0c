sources = files('damage.cpp', 'faults.cpp', 'format.cpp', 'residency.cpp',
                'round_trip.cpp', 'scale.cpp', 'storage.cpp', 'system_calls.cpp', 'views.cpp',
                'waiting.cpp')
dependencies = [allocations_dep]
