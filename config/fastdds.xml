<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS transport for camera frames. Start the camera's driver with it:

    export FASTDDS_DEFAULT_PROFILES_FILE=<this file>     (Kilted and later)
    export FASTRTPS_DEFAULT_PROFILES_FILE=<this file>    (Humble, Jazzy)

  `inspector` and `player` load it by themselves. They size the segment for what they send, and add a 200 ms writer
  heartbeat for lossy radio links, which Fast DDS 2 and 3 spell differently.
-->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames_shm</transport_id>
      <type>SHM</type>
      <!-- A sender's segment must hold a whole frame. 48 MiB takes raw 4K and fits Docker's 64 MB /dev/shm. -->
      <segment_size>50331648</segment_size>
      <!-- A raw 4K frame is 380 fragments. -->
      <port_queue_capacity>2048</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>link_udp</transport_id>
      <type>UDPv4</type>
      <!-- Otherwise a viewer behind a slow link blocks the publisher. -->
      <non_blocking_send>true</non_blocking_send>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="insulator_inspect" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames_shm</transport_id>
        <transport_id>link_udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
