# Programs on top of the library. Only the command is installed.
tool_deps = [common_dep, fastgemm_dep]
cli11_dep = dependency('CLI11', version: '>=2.1', include_type: 'system')
json_dep = dependency('nlohmann_json', version: '>=3.9', include_type: 'system')

subdir('bench')
command_sources = files(
  'command/arguments.cpp',
  'command/compare.cpp',
  'command/json.cpp',
  'command/launch.cpp',
  'command/main.cpp',
)

if get_option('tests').disable_auto_if(meson.is_subproject()).disabled()
  subdir_done()
endif
subdir('demo')
subdir('fit')
subdir('ladder')
subdir('measure')
