test_includes = [private_includes, include_directories('.')]
subdir('bench')
