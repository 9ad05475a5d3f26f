example: production/huawei.yaml
resources:
  huaweicloud_cce_cluster.main:
    id: ID(prod-huawei)
    name: prod-huawei
    region: ap-southeast-3
    flavor_id: cce.s2.medium
    multi_az: true
    charging_mode: postPaid
    container_network_type: vpc-router
    description: ""
    delete_evs: "true"
    delete_obs: try
    delete_sfs: "false"
    tags: {cost-center: "4711"}
    encryption_config: [{mode: KMS, kms_key_id: 7c1e9a52-3b4d-4f60-8a7b-5c6d7e8f9a0b}]
    kube_config_raw: hunter2
    certificate_users: [{client_key_data: hunter2}]
  huaweicloud_cce_node_pool.a: &web
    id: ID(web-ap-southeast-3a)
    cluster_id: ID(prod-huawei)
    key_pair: slipway
    scall_enable: true
    labels: {tier: web}
    data_volumes: [{size: 200, volumetype: SSD}]
    extend_params: [{postinstall: hunter2}]
  huaweicloud_cce_node_pool.b: {<<: *web, id: ID(web-ap-southeast-3b)}
  huaweicloud_cce_addon.autoscaler:
    id: ID(autoscaler)
    cluster_id: ID(prod-huawei)
    template_name: autoscaler
    values: [{custom_json: '{"scaleDownEnabled": true}', basic: {}}]
  huaweicloud_cce_node.bastion: {cluster_id: ID(prod-huawei), password: hunter2}
