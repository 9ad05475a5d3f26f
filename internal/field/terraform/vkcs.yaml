source: vk-cs/terraform-provider-vkcs at 1fddf7c
complete: true
resources:
  - type: vkcs_kubernetes_cluster_v2
    variants: [gen2]
    scopes: [cluster]
    arguments:
      availability_zones:
      cluster_type: {implied: one of vkcs.masterZones makes a standard cluster and three a regional one}
      description:
      external_network_id:
      insecure_registries:
      labels:
      loadbalancer_allowed_cidrs:
      loadbalancer_subnet_id:
      master_count:
      master_flavor:
      name: {field: cluster.cloudName}
      network_id:
      network_plugin:
      pods_ipv4_cidr:
      public_ip:
      region: {field: cluster.region}
      subnet_id:
      uuid:
      version: {field: cluster.version}
  - type: vkcs_kubernetes_node_group_v2
    variants: [gen2]
    scopes: [pool, zone]
    arguments:
      auto_scale_max_size: {field: pool.autoscale.max}
      auto_scale_min_size: {field: pool.autoscale.min}
      availability_zone: {field: zone.name}
      cluster_id: {implied: a pool is declared inside its cluster}
      disk_size:
      disk_type:
      fixed_scale_node_count: {field: pool.sizePerZone}
      labels: {field: pool.labels}
      name: {field: zone.cloudName}
      node_flavor: {field: pool.flavor}
      parallel_upgrade_chunk:
      region: {implied: a pool is in its cluster's region}
      scale_type: {implied: a pool has either sizePerZone or autoscale}
      taints.effect: {field: pool.taints.effect}
      taints.key: {field: pool.taints.key}
      taints.value: {field: pool.taints.value}
  - type: vkcs_kubernetes_cluster_addon_v2
    variants: [gen2]
    scopes: [addon]
    arguments:
      addon_id: {field: addon.name}
      addon_name: {field: cluster.vkcs.addonReleases}
      addon_version_id: {field: addon.version}
      cluster_id: {implied: an addon is declared inside its cluster}
      namespace: {field: cluster.vkcs.addonNamespaces}
      region: {implied: an addon is in its cluster's region}
      values: {field: addon.values}
  - type: vkcs_kubernetes_cluster
    variants: [gen1]
    scopes: [cluster]
    arguments:
      api_lb_fip:
      api_lb_vip: {obsolete: the provider ignores it}
      availability_zone:
      availability_zones:
      cluster_template_id: {field: cluster.version}
      cluster_type: {implied: one of vkcs.masterZones makes a standard cluster and several a regional one}
      dns_domain:
      external_network_id:
      floating_ip_enabled:
      ingress_floating_ip: {obsolete: a cluster no longer comes with an ingress controller; use the addon}
      insecure_registries:
      keypair: {obsolete: the provider deprecates it with nothing in its place}
      labels:
      loadbalancer_subnet_id:
      master_count:
      master_flavor:
      name: {field: cluster.cloudName}
      network_id:
      pods_network_cidr:
      region: {field: cluster.region}
      registry_auth_password:
      status: {missing: Slipway neither stops nor starts a cluster; it reports one that is stopped}
      subnet_id:
      sync_security_policy:
  - type: vkcs_kubernetes_node_group
    variants: [gen1]
    scopes: [pool, zone]
    arguments:
      autoscaling_enabled: {field: pool.autoscale}
      availability_zones: {field: zone.name}
      cluster_id: {implied: a pool is declared inside its cluster}
      flavor_id: {field: pool.flavor}
      labels.key: {field: pool.labels}
      labels.value: {field: pool.labels}
      max_node_unavailable:
      max_nodes: {field: pool.autoscale.max}
      min_nodes: {field: pool.autoscale.min}
      name: {field: zone.cloudName}
      node_count: {field: pool.sizePerZone}
      taints.effect: {field: pool.taints.effect}
      taints.key: {field: pool.taints.key}
      taints.value: {field: pool.taints.value}
      volume_size:
      volume_type:
  - type: vkcs_kubernetes_addon
    variants: [gen1]
    scopes: [addon]
    arguments:
      addon_id: {field: addon.version}
      cluster_id: {implied: an addon is declared inside its cluster}
      configuration_values: {field: addon.values}
      name: {field: cluster.vkcs.addonReleases}
      namespace: {field: cluster.vkcs.addonNamespaces}
      region: {implied: an addon is in its cluster's region}
