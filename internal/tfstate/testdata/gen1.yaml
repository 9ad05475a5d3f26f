example: vkcs-gen1.yaml
resources:
  vkcs_kubernetes_cluster.main:
    id: ID(demo-vkcs-gen1)
    name: demo-vkcs-gen1
    region: RegionOne
    status: RUNNING
    master_flavor: 10a0fed0-0000-4000-8000-000000000000
    registry_auth_password: hunter2
    k8s_config: hunter2
  vkcs_kubernetes_node_group.system: {id: ID(system-ms1), cluster_id: ID(demo-vkcs-gen1), labels: [], taints: []}
  vkcs_kubernetes_addon.ingress:
    id: ID(ingress-nginx)
    cluster_id: ID(demo-vkcs-gen1)
    name: ingress-nginx
    namespace: ingress-nginx
    configuration_values: |
      controller:
        replicaCount: 3
        extraEnvs: [{name: DB_PASSWORD, value: hunter2}]
