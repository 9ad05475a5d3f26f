example: production/vkcs.yaml
resources:
  vkcs_kubernetes_cluster_v2.main:
    id: ID(prod-vkcs)
    name: prod-vkcs
    region: RegionOne
    availability_zones: [MS1, ME1, PA2]
    labels: {cost-center: "4711"}
    public_ip: false
    k8s_config: hunter2
  vkcs_kubernetes_node_group_v2.ms1: &web
    {id: ID(web-ms1), cluster_id: ID(prod-vkcs), disk_type: high-iops, disk_size: 100, labels: {tier: web}}
  vkcs_kubernetes_node_group_v2.me1: {<<: *web, id: ID(web-me1)}
  vkcs_kubernetes_cluster_addon_v2.prom:
    id: ID(kube-prometheus-stack)
    cluster_id: ID(prod-vkcs)
    addon_name: kube-prometheus-stack
    namespace: monitoring
    values: cHJvbWV0aGV1czoge3Byb21ldGhldXNTcGVjOiB7cmV0ZW50aW9uOiAzMGR9fQo=
