pybind_dep = dependency('pybind11', include_type: 'system', required: false)
python_dep = dependency('python3', include_type: 'system', required: false)
if not (pybind_dep.found() and python_dep.found())
  test('pytorch', python, args: skip_for + 'pybind11', suite: 'tutorials')
  subdir_done()
endif

batches_module = shared_module('millrace_batches', 'module.cpp', name_prefix: '',
                               gnu_symbol_visibility: 'hidden',
                               dependencies: [strict_dep, pybind_dep, python_dep])

# PyTorch is the benchmarks' or Debian's. Without it the training is skipped.
root = meson.project_source_root()
torch_python = find_program(root / '.bench/venv/bin/python', '/usr/bin/python3', 'python3')
foreach name, script : {'pytorch': 'examples/pytorch/train.py',
                        'python_module': 'tests/load/python_module.py'}
  test(name, torch_python, args: script, depends: batches_module, suite: 'tutorials',
       workdir: root, env: tutorial_env + {'PYTHONPATH': meson.current_build_dir()}, timeout: 300)
endforeach
