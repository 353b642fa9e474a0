# Builds the including package's msg/ folder with the real rosidl generators.
foreach(package ament_cmake rosidl_default_generators builtin_interfaces std_msgs geometry_msgs)
  find_package(${package} REQUIRED)
endforeach()

# These targets name include folders of the machine that built the wheels.
foreach(package builtin_interfaces std_msgs geometry_msgs)
  set_target_properties(${package}::${package}__rosidl_generator_py PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")
endforeach()

file(GLOB messages RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()
