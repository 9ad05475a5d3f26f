example: ibm-classic.yaml
resources:
  ibm_container_cluster.main:
    id: ID(demo-ibm-classic)
    name: demo-ibm-classic
    region: us-south
    datacenter: dal10
    disk_encryption: true
    hardware: shared
    no_subnet: true
  ibm_container_worker_pool.web:
    id: ID(demo-ibm-classic)/ID(web)
    cluster: ID(demo-ibm-classic)
    labels: {tier: web}
    taints: [{key: dedicated, value: web, effect: NoSchedule}]
  ibm_container_worker_pool_zone_attachment.dal12: {cluster: demo-ibm-classic, worker_pool: web, zone: dal12}
  ibm_container_cluster_feature.endpoints: {cluster: demo-ibm-classic, public_service_endpoint: true}
