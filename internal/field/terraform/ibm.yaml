source: IBM-Cloud/terraform-provider-ibm at 9f9b7ec
complete: true
resources:
  - type: ibm_container_vpc_cluster
    variants: [vpc]
    scopes: [cluster, pool, zone]
    arguments:
      cos_instance_crn:
      crk:
      disable_outbound_traffic_protection:
      disable_public_service_endpoint:
      enable_secure_by_default:
      entitlement:
      flavor: {field: pool.flavor}
      force_delete_storage:
      host_pool_id:
      image_security_enforcement:
      kms_account_id:
      kms_config.account_id:
      kms_config.crk_id:
      kms_config.instance_id:
      kms_config.private_endpoint:
      kms_config.wait_for_apply: {implied: "every step waits until its result is ready"}
      kms_instance_id:
      kube_version: {field: cluster.version}
      name: {field: cluster.cloudName}
      network_plugin:
      offering:
      operating_system:
      patch_version: {missing: "it only triggers a renewal of workers at the same minor version, which no field asks for"}
      pod_subnet:
      resource_group_id:
      retry_patch_version: {implied: "applying again goes on where a job stopped"}
      secondary_storage:
      security_groups:
      service_subnet:
      tags:
      taints.effect: {field: pool.taints}
      taints.key: {field: pool.taints}
      taints.value: {field: pool.taints}
      update_all_workers: {implied: "an upgrade always takes the workers along"}
      vpc_id:
      wait_for_worker_update: {implied: "every step waits until its result is ready"}
      wait_till: {implied: "every step waits until its result is ready"}
      worker_count: {field: pool.sizePerZone}
      worker_labels: {field: pool.labels}
      zones.name: {field: zone.name}
      zones.subnet_id:
  - type: ibm_container_vpc_worker_pool
    variants: [vpc]
    scopes: [pool, zone]
    arguments:
      cluster: {implied: "it is declared inside its cluster"}
      crk:
      entitlement:
      flavor: {field: pool.flavor}
      host_pool_id:
      import_on_create: {implied: "the spec's first pool is the one that comes with the cluster"}
      kms_account_id:
      kms_instance_id:
      labels: {field: pool.labels}
      operating_system:
      orphan_on_delete: {implied: "destroy deletes the cluster in one call, and forget leaves everything"}
      resource_group_id: {implied: "it is the cluster's"}
      secondary_storage:
      security_groups:
      taints.effect: {field: pool.taints}
      taints.key: {field: pool.taints}
      taints.value: {field: pool.taints}
      vpc_id: {implied: "it is the cluster's"}
      worker_count: {field: pool.sizePerZone}
      worker_pool_name: {field: pool.name}
      zones.name: {field: zone.name}
      zones.subnet_id:
  - type: ibm_container_cluster
    variants: [classic]
    scopes: [cluster, pool, zone]
    arguments:
      datacenter: {field: zone.name}
      default_pool_size: {field: pool.sizePerZone}
      disk_encryption:
      entitlement:
      force_delete_storage:
      gateway_enabled: {missing: "such a cluster starts with two pools that IBM names itself"}
      hardware:
      image_security_enforcement:
      kms_config.account_id:
      kms_config.crk_id:
      kms_config.instance_id:
      kms_config.private_endpoint:
      kube_version: {field: cluster.version}
      labels: {field: pool.labels}
      machine_type: {field: pool.flavor}
      name: {field: cluster.cloudName}
      no_subnet:
      operating_system:
      patch_version: {missing: "it only triggers a renewal of workers at the same minor version, which no field asks for"}
      pod_subnet:
      private_service_endpoint:
      private_vlan_id:
      public_service_endpoint:
      public_vlan_id:
      region: {obsolete: "the provider deprecates it, and the region is the cluster's"}
      resource_group_id:
      retry_patch_version: {implied: "applying again goes on where a job stopped"}
      service_subnet:
      subnet_id:
      tags:
      taints.effect: {field: pool.taints}
      taints.key: {field: pool.taints}
      taints.value: {field: pool.taints}
      update_all_workers: {implied: "an upgrade always takes the workers along"}
      wait_for_worker_update: {implied: "every step waits until its result is ready"}
      wait_till: {implied: "every step waits until its result is ready"}
      webhook.level:
      webhook.type: {implied: "Slack is the only type"}
      webhook.url:
      workers_info.id: {implied: "an upgrade takes every worker in turn"}
      workers_info.version: {implied: "an upgrade takes every worker in turn"}
  - type: ibm_container_worker_pool
    variants: [classic]
    scopes: [pool]
    arguments:
      cluster: {implied: "it is declared inside its cluster"}
      disk_encryption:
      entitlement:
      hardware:
      import_on_create: {implied: "the spec's first pool is the one that comes with the cluster"}
      labels: {field: pool.labels}
      machine_type: {field: pool.flavor}
      operating_system:
      orphan_on_delete: {implied: "destroy deletes the cluster in one call, and forget leaves everything"}
      region: {obsolete: "the provider deprecates it, and the region is the cluster's"}
      resource_group_id: {implied: "it is the cluster's"}
      size_per_zone: {field: pool.sizePerZone}
      taints.effect: {field: pool.taints}
      taints.key: {field: pool.taints}
      taints.value: {field: pool.taints}
      worker_pool_name: {field: pool.name}
  - type: ibm_container_worker_pool_zone_attachment
    variants: [classic]
    scopes: [zone]
    arguments:
      cluster: {implied: "it is declared inside its cluster"}
      private_vlan_id:
      public_vlan_id:
      region: {obsolete: "the provider deprecates it, and the region is the cluster's"}
      resource_group_id: {implied: "it is the cluster's"}
      wait_till_albs: {missing: "Slipway waits for the workers, and does not manage Ingress"}
      worker_pool: {implied: "it is declared inside its pool"}
      zone: {field: zone.name}
  - type: ibm_container_cluster_feature
    variants: [classic]
    scopes: [cluster]
    arguments:
      cluster: {implied: "it is declared inside its cluster"}
      private_service_endpoint:
      public_service_endpoint:
      refresh_api_servers: {implied: "a change of endpoint always refreshes the master"}
      reload_workers: {implied: "a change of endpoint always reloads the workers"}
      resource_group_id: {implied: "it is the cluster's"}
  - type: ibm_container_addons
    scopes: [addon]
    arguments:
      addons.name: {field: addon.name}
      addons.parameters_json: {field: addon.values}
      addons.version: {field: addon.version}
      cluster: {implied: "it is declared inside its cluster"}
      manage_all_addons: {implied: "an addon that is not declared is reported, and left"}
      resource_group_id: {implied: "it is the cluster's"}
