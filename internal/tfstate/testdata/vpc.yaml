example: production/openshift.yaml
resources:
  ibm_container_vpc_cluster.main:
    id: ID(prod-openshift)
    name: prod-openshift
    crn: "crn:v1:bluemix:public:containers-kubernetes:us-south:a/5a1b0000000000000000000000000001:x::"
    kube_version: 4.20.8_openshift
    vpc_id: r006-example
    tags: ["cost-center:4711"]
    disable_public_service_endpoint: true
    force_delete_storage: false
    patch_version: "8"
    network_plugin: OVNKubernetes
    security_groups: [cluster, r006-workers]
    cos_instance_crn: "crn:v1:bluemix:public:cloud-object-storage:global:a/5a1b0000000000000000000000000001:registry::"
    kms_config: [{instance_id: vault, crk_id: secrets, private_endpoint: true, account_id: ""}]
  ibm_container_vpc_worker_pool.web:
    id: prod-openshift/ID(web)
    cluster: prod-openshift
    labels: {tier: web}
    entitlement: ocp_entitled
    crk: disks
    secondary_storage: 300gb.5iops-tier
    security_groups: [r006-web]
  ibm_container_addons.all:
    cluster: ID(prod-openshift)
    addons: [{name: cluster-autoscaler, version: ""}, {name: vpc-file-csi-driver}]
  ibm_container_alb.public: {id: public-alb1, cluster: prod-openshift}
