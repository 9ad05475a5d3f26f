source: oracle/terraform-provider-oci at 8de3c48
complete: true
resources:
  - type: oci_containerengine_cluster
    scopes: [cluster]
    arguments:
      name: {field: cluster.cloudName}
      kubernetes_version: {field: cluster.version}
      compartment_id:
      vcn_id:
      type:
      kms_key_id:
      freeform_tags:
      defined_tags:
      cluster_pod_network_options.cni_type:
      endpoint_config.subnet_id:
      endpoint_config.nsg_ids:
      endpoint_config.is_public_ip_enabled:
      endpoint_config.security_attributes:
      image_policy_config.is_policy_enabled:
      image_policy_config.key_details.kms_key_id:
      options.service_lb_subnet_ids:
      options.ip_families:
      options.kubernetes_network_config.pods_cidr:
      options.kubernetes_network_config.services_cidr:
      options.persistent_volume_config.freeform_tags:
      options.persistent_volume_config.defined_tags:
      options.service_lb_config.freeform_tags:
      options.service_lb_config.defined_tags:
      options.service_lb_config.backend_nsg_ids:
      options.open_id_connect_discovery.is_open_id_connect_discovery_enabled:
      options.open_id_connect_token_authentication_config.is_open_id_connect_auth_enabled:
      options.open_id_connect_token_authentication_config.issuer_url:
      options.open_id_connect_token_authentication_config.client_id:
      options.open_id_connect_token_authentication_config.username_claim:
      options.open_id_connect_token_authentication_config.username_prefix:
      options.open_id_connect_token_authentication_config.groups_claim:
      options.open_id_connect_token_authentication_config.groups_prefix:
      options.open_id_connect_token_authentication_config.required_claims.key:
      options.open_id_connect_token_authentication_config.required_claims.value:
      options.open_id_connect_token_authentication_config.ca_certificate:
      options.open_id_connect_token_authentication_config.signing_algorithms:
      options.open_id_connect_token_authentication_config.configuration_file:
      options.add_ons.is_kubernetes_dashboard_enabled: {obsolete: use the addon KubernetesDashboard}
      options.add_ons.is_tiller_enabled: {obsolete: Helm 3 has no Tiller}
      options.admission_controller_options.is_pod_security_policy_enabled: {obsolete: Kubernetes 1.25 removed pod security policies}
  - type: oci_containerengine_node_pool
    scopes: [pool, zone]
    arguments:
      name: {field: pool.name}
      cluster_id: {implied: a pool is declared inside its cluster}
      node_shape: {field: pool.flavor}
      compartment_id:
      kubernetes_version:
      freeform_tags:
      defined_tags:
      initial_node_labels.key:
      initial_node_labels.value:
      node_metadata:
      ssh_public_key:
      network_launch_type:
      primary_vnic.security_attributes:
      node_shape_config.ocpus:
      node_shape_config.memory_in_gbs:
      node_source_details.image_id:
      node_source_details.boot_volume_size_in_gbs:
      node_source_details.source_type: {implied: IMAGE is the only one}
      node_config_details.size: {field: pool.size}
      node_config_details.nsg_ids:
      node_config_details.kms_key_id:
      node_config_details.is_pv_encryption_in_transit_enabled:
      node_config_details.compute_cluster_id:
      node_config_details.freeform_tags:
      node_config_details.defined_tags:
      node_config_details.node_pool_pod_network_option_details.cni_type: {implied: it is the cluster's}
      node_config_details.node_pool_pod_network_option_details.pod_subnet_ids:
      node_config_details.node_pool_pod_network_option_details.pod_nsg_ids:
      node_config_details.node_pool_pod_network_option_details.max_pods_per_node:
      node_config_details.placement_configs.availability_domain: {field: zone.name}
      node_config_details.placement_configs.subnet_id:
      node_config_details.placement_configs.fault_domains:
      node_config_details.placement_configs.capacity_reservation_id:
      node_config_details.placement_configs.host_group_id:
      node_config_details.placement_configs.preemptible_node_config.preemption_action.is_preserve_boot_volume:
      node_config_details.placement_configs.preemptible_node_config.preemption_action.type:
        field: zone.oci.preemptible.preserveBootVolume
      node_eviction_node_pool_settings.eviction_grace_duration:
      node_eviction_node_pool_settings.is_force_delete_after_grace_duration:
      node_eviction_node_pool_settings.is_force_action_after_grace_duration:
      node_pool_cycling_details.maximum_surge:
      node_pool_cycling_details.maximum_unavailable:
      node_pool_cycling_details.cycle_modes:
      node_pool_cycling_details.is_node_cycling_enabled:
        missing: Oracle would replace nodes that no plan has shown, so Slipway turns it off and upgrades nodes itself
      secondary_vnics.display_name:
      secondary_vnics.nic_index:
      secondary_vnics.create_vnic_details.subnet_id:
      secondary_vnics.create_vnic_details.display_name:
      secondary_vnics.create_vnic_details.ip_count:
      secondary_vnics.create_vnic_details.assign_public_ip:
      secondary_vnics.create_vnic_details.assign_ipv6ip:
      secondary_vnics.create_vnic_details.ipv6address_ipv6subnet_cidr_pair_details.ipv6address:
      secondary_vnics.create_vnic_details.ipv6address_ipv6subnet_cidr_pair_details.ipv6subnet_cidr:
      secondary_vnics.create_vnic_details.nsg_ids:
      secondary_vnics.create_vnic_details.skip_source_dest_check:
      secondary_vnics.create_vnic_details.application_resources:
      secondary_vnics.create_vnic_details.freeform_tags:
      secondary_vnics.create_vnic_details.defined_tags:
      secondary_vnics.create_vnic_details.security_attributes:
      subnet_ids: {obsolete: use node_config_details}
      quantity_per_subnet: {obsolete: use node_config_details}
      node_image_id: {obsolete: use node_source_details}
      node_image_name: {obsolete: use node_source_details}
  - type: oci_containerengine_addon
    scopes: [addon]
    arguments:
      addon_name: {field: addon.name}
      cluster_id: {implied: an addon is declared inside its cluster}
      version: {field: addon.version}
      configurations.key: {field: addon.values}
      configurations.value: {field: addon.values}
      override_existing: {implied: an addon that is installed is updated}
      remove_addon_resources_on_delete:
        missing: an addon that the spec drops always takes its workloads with it; no line of the spec is left to say otherwise
