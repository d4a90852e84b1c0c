# Offers a package's headers and builds nothing. It overrides no dependency, since a parent project
# that asks for the package may want its library.
project('headers')

header_folder = meson.current_source_dir() / 'include'
headers_dep = declare_dependency(include_directories: include_directories('include', is_system: true))
