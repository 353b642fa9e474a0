<?xml version="1.0"?>
<package format="3">
  <name>tf2_msgs</name>
  <version>0.0.0</version>
  <description>The types of tf2_msgs that insulator_inspect uses, for an environment made of wheels.</description>
  <maintainer email="maintainers@example.invalid">insulator_inspect maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
