# OpenShift in an IBM Cloud VPC, on the built-in simulator: a private API, your own keys, security groups and autoscaling.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: prod-openshift
  labels: {env: prod}
spec:
  cloud: ibm
  account: sim
  region: us-south
  version: "4.20_openshift"
  tags: {cost-center: "4711"}
  encryption:
    secretsKey: crn:v1:bluemix:public:kms:us-south:a/5a1b0000000000000000000000000001:vault:key:secrets
  ibm:
    vpc: r006-example
    publicEndpoint: false
    kmsPrivateEndpoint: true
    outboundTrafficProtection: true
    securityGroups: [cluster, r006-workers]
    networkPlugin: OVNKubernetes
    cosInstance: "crn:v1:bluemix:public:cloud-object-storage:global:a/5a1b0000000000000000000000000001:registry::"
  pools:
    - name: system
      flavor: bx2.4x16
      sizePerZone: 1
      encryption: &disks
        diskKey: crn:v1:bluemix:public:kms:us-south:a/5a1b0000000000000000000000000001:vault:key:disks
      ibm: {operatingSystem: RHCOS, entitlement: ocp_entitled}
      zones: &zones
        - {name: us-south-1, subnet: 0717-example}
        - {name: us-south-2, subnet: 0727-example}
        - {name: us-south-3, subnet: 0737-example}
    - name: web
      flavor: bx2.8x32
      autoscale: {min: 1, max: 5}
      labels: {tier: web}
      encryption: *disks
      ibm:
        operatingSystem: RHCOS
        entitlement: ocp_entitled
        secondaryStorage: 300gb.5iops-tier
        securityGroups: [r006-web]
      zones: *zones
  addons:
    - name: cluster-autoscaler
    - name: vpc-file-csi-driver
