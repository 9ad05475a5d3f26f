example: production/otc.yaml
resources:
  opentelekomcloud_cce_cluster_v3.main:
    id: ID(prod-otc)
    name: prod-otc
    region: eu-de
    enable_volume_encryption: true
    annotations: {team: shop}
  opentelekomcloud_cce_node_pool_v3.one:
    {id: ID(system-eu-de-01), cluster_id: ID(prod-otc), key_pair: slipway, user_tags: {cost-center: "4711"}}
  opentelekomcloud_cce_node_pool_v3.two: {id: ID(system-eu-de-02), cluster_id: ID(prod-otc), key_pair: slipway}
  opentelekomcloud_cce_node_pool_v3.gone: {id: 00000000-0000-4000-8000-000000000000, cluster_id: ID(prod-otc)}
  opentelekomcloud_cce_addon_v3.autoscaler:
    id: ID(autoscaler)
    cluster_id: ID(prod-otc)
    template_name: autoscaler
    values: [{custom: {scaleDownEnabled: "true"}, flavor: ""}]
