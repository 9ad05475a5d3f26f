source: huaweicloud/terraform-provider-huaweicloud at a0345b8, and opentelekomcloud/terraform-provider-opentelekomcloud at 88f1cf1
complete: true
resources:
  - type: huaweicloud_cce_cluster
    variants: [huawei]
    scopes: [cluster]
    arguments:
      agency_name:
      alias:
      annotations:
      authenticating_proxy_ca:
      authenticating_proxy_cert:
      authenticating_proxy_private_key:
      authentication_mode:
      auto_pay: {obsolete: an order is always paid at once}
      auto_renew:
      billing_mode: {obsolete: use charging_mode}
      charging_mode:
      cluster_type:
      cluster_version: {field: cluster.version}
      component_configurations.configurations:
      component_configurations.name:
      container_network_cidr:
      container_network_type:
      custom_san:
      delete_all:
      delete_efs:
      delete_eni:
      delete_evs:
      delete_net:
      delete_obs:
      delete_sfs:
      description:
      eip:
      enable_distribute_management:
      encryption_config.kms_key_id:
      encryption_config.mode:
      eni_subnet_cidr:
      eni_subnet_id:
      enterprise_project_id:
      extend_param: {obsolete: use extend_params}
      extend_params.cluster_az:
      extend_params.cpu_manager_policy:
      extend_params.dec_master_flavor:
      extend_params.docker_umask_mode:
      extend_params.dss_master_volumes:
      extend_params.fix_pool_mask:
      flavor_id:
      hibernate: {missing: Slipway neither stops nor wakes a cluster}
      highway_subnet_id: {obsolete: the API has dropped the high-speed network of bare-metal clusters}
      ipv6_enable:
      kube_proxy_mode:
      labels: {obsolete: CCE ignores the labels that a request gives a cluster}
      lts_reclaim_policy:
      masters.availability_zone:
      multi_az: {field: cluster.controlPlane.highAvailability}
      name: {field: cluster.cloudName}
      period:
      period_unit:
      region: {field: cluster.region}
      security_group_id:
      service_network_cidr:
      subnet_id:
      support_istio:
      tags:
      timezone:
      vpc_id:
  - type: huaweicloud_cce_node_pool
    variants: [huawei]
    scopes: [pool, zone]
    arguments:
      auto_renew:
      availability_zone: {field: zone.name}
      charging_mode:
      cluster_id: {implied: a pool is declared inside its cluster}
      data_volumes.dss_pool_id:
      data_volumes.extend_param: {obsolete: use extend_params}
      data_volumes.extend_params:
      data_volumes.hw_passthrough: {obsolete: the provider has deprecated it}
      data_volumes.iops:
      data_volumes.kms_key_id:
      data_volumes.size:
      data_volumes.throughput:
      data_volumes.volumetype:
      ecs_group_id:
      enable_force_new: {implied: a pool is replaced by renaming it}
      enterprise_project_id:
      extend_param: {obsolete: use extend_params}
      extend_params.agency_name:
      extend_params.docker_base_size:
      extend_params.kube_reserved_mem:
      extend_params.market_type:
      extend_params.max_pods:
      extend_params.nic_threshold:
      extend_params.node_image_id:
      extend_params.node_multi_queue:
      extend_params.postinstall:
      extend_params.preinstall:
      extend_params.security_reinforcement_type:
      extend_params.spot_price:
      extend_params.system_reserved_mem:
      extension_scale_groups.metadata.name:
      extension_scale_groups.spec.autoscaling.enable:
      extension_scale_groups.spec.autoscaling.extension_priority:
      extension_scale_groups.spec.autoscaling.max_node_count:
      extension_scale_groups.spec.autoscaling.min_node_count:
      extension_scale_groups.spec.az:
      extension_scale_groups.spec.capacity_reservation_specification.id:
      extension_scale_groups.spec.capacity_reservation_specification.preference:
      extension_scale_groups.spec.flavor:
      flavor_id: {field: pool.flavor}
      hostname_config.type:
      ignore_initial_node_count: {implied: an autoscaled pool keeps its count}
      initial_node_count: {field: pool.sizePerZone}
      initialized_conditions:
      key_pair:
      label_policy_on_existing_nodes:
      labels: {field: pool.labels}
      max_node_count: {field: pool.autoscale.max}
      max_pods: {obsolete: use extend_params}
      min_node_count: {field: pool.autoscale.min}
      name: {field: pool.name}
      os:
      partition:
      password:
      period:
      period_unit:
      pod_security_groups:
      postinstall: {obsolete: use extend_params}
      preinstall: {obsolete: use extend_params}
      priority:
      region: {implied: a pool is in its cluster's region}
      root_volume.dss_pool_id:
      root_volume.extend_param: {obsolete: use extend_params}
      root_volume.extend_params:
      root_volume.hw_passthrough: {obsolete: the provider has deprecated it}
      root_volume.iops:
      root_volume.kms_key_id:
      root_volume.size:
      root_volume.throughput:
      root_volume.volumetype:
      runtime:
      scale_down_cooldown_time:
      scall_enable: {field: pool.autoscale}
      security_groups:
      storage.groups.cce_managed:
      storage.groups.name:
      storage.groups.selector_names:
      storage.groups.virtual_spaces.lvm_lv_type:
      storage.groups.virtual_spaces.lvm_path:
      storage.groups.virtual_spaces.name:
      storage.groups.virtual_spaces.runtime_lv_type:
      storage.groups.virtual_spaces.size:
      storage.selectors.match_label_count:
      storage.selectors.match_label_metadata_cmkid:
      storage.selectors.match_label_metadata_encrypted:
      storage.selectors.match_label_size:
      storage.selectors.match_label_volume_type:
      storage.selectors.name:
      storage.selectors.type:
      subnet_id: {field: zone.subnet}
      subnet_list:
      tag_policy_on_existing_nodes:
      tags:
      taint_policy_on_existing_nodes:
      taints.effect: {field: pool.taints.effect}
      taints.key: {field: pool.taints.key}
      taints.value: {field: pool.taints.value}
      type:
  - type: huaweicloud_cce_addon
    variants: [huawei]
    scopes: [addon]
    arguments:
      cluster_id: {implied: an addon is declared inside its cluster}
      region: {implied: an addon is in its cluster's region}
      template_name: {field: addon.name}
      values.basic: {field: addon.values}
      values.basic_json: {field: addon.values}
      values.custom: {field: addon.values}
      values.custom_json: {field: addon.values}
      values.flavor: {field: addon.values}
      values.flavor_json: {field: addon.values}
      version: {field: addon.version}
  - type: opentelekomcloud_cce_cluster_v3
    variants: [otc]
    scopes: [cluster]
    arguments:
      annotations:
      authenticating_proxy.ca:
      authenticating_proxy.cert:
      authenticating_proxy.private_key:
      authenticating_proxy_ca: {obsolete: use authenticating_proxy}
      authentication_mode:
      billing_mode: {implied: the cloud bills only by use}
      cluster_type: {implied: the API takes only VirtualMachine}
      cluster_version: {field: cluster.version}
      container_network_cidr:
      container_network_type:
      delete_all_network:
      delete_all_storage:
      delete_efs:
      delete_eni:
      delete_evs:
      delete_net:
      delete_obs:
      delete_sfs:
      description:
      eip:
      enable_volume_encryption:
      eni_subnet_cidr:
      eni_subnet_id:
      extend_param: {field: cluster.extra}
      flavor_id:
      highway_subnet_id: {obsolete: the API has dropped the high-speed network of bare-metal clusters}
      ignore_addons: {implied: an addon that is not declared is left alone}
      ignore_certificate_clusters_data: {implied: Slipway stores no certificate}
      ignore_certificate_users_data: {implied: Slipway stores no certificate}
      kube_proxy_mode:
      kubernetes_svc_ip_range:
      labels: {obsolete: CCE ignores the labels that a request gives a cluster}
      multi_az: {field: cluster.controlPlane.highAvailability}
      name: {field: cluster.cloudName}
      no_addons: {missing: Slipway never removes coredns or everest}
      region: {field: cluster.region}
      security_group_id:
      subnet_id:
      vpc_id:
  - type: opentelekomcloud_cce_node_pool_v3
    variants: [otc]
    scopes: [pool, zone]
    arguments:
      agency_name:
      availability_zone: {field: zone.name}
      cluster_id: {implied: a pool is declared inside its cluster}
      data_volumes.extend_param: {obsolete: use extend_params}
      data_volumes.extend_params:
      data_volumes.kms_id:
      data_volumes.size:
      data_volumes.volumetype:
      docker_base_size:
      docker_lvm_config_override: {obsolete: use storage}
      flavor: {field: pool.flavor}
      initial_node_count: {field: pool.sizePerZone}
      k8s_tags: {field: pool.labels}
      key_pair:
      max_node_count: {field: pool.autoscale.max}
      max_pods:
      min_node_count: {field: pool.autoscale.min}
      name: {field: pool.name}
      os:
      password: {missing: the API reference allows only a key pair}
      postinstall:
      preinstall:
      priority:
      root_volume.extend_param: {obsolete: use extend_params}
      root_volume.extend_params:
      root_volume.kms_id:
      root_volume.size:
      root_volume.volumetype:
      runtime:
      scale_down_cooldown_time:
      scale_enable: {field: pool.autoscale}
      security_group_ids:
      server_group_reference:
      storage: {field: pool.cce.storage}
      subnet_id: {field: zone.subnet}
      taints.effect: {field: pool.taints.effect}
      taints.key: {field: pool.taints.key}
      taints.value: {field: pool.taints.value}
      user_tags:
  - type: opentelekomcloud_cce_addon_v3
    variants: [otc]
    scopes: [addon]
    arguments:
      cluster_id: {implied: an addon is declared inside its cluster}
      template_name: {field: addon.name}
      template_version: {field: addon.version}
      values.basic: {field: addon.values}
      values.custom: {field: addon.values}
      values.flavor: {field: addon.values}
