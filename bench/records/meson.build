lmdb_dep = dependency('lmdb', include_type: 'system', required: false)
if lmdb_dep.found()
  executable('bench_warm_reads', 'warm_reads.cpp', dependencies: [bench_dep, lmdb_dep],
             build_by_default: false)
endif
foreach name : ['cold_epoch', 'opening', 'shards', 'warm_copy']
  executable('bench_' + name, name + '.cpp', dependencies: bench_dep, build_by_default: false)
endforeach
