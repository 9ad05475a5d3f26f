# An OKE cluster as production runs one: a private endpoint, the customer's keys, network security groups,
# VCN-native pods and autoscaling. For a real tenancy, change the account and the OCIDs.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: prod-oci
  labels: {env: prod}
spec:
  cloud: oci
  account: sim
  region: us-ashburn-1
  version: "1.34"
  tags: {cost-center: "4711"}
  encryption: {secretsKey: ocid1.key.oc1..secrets}
  oci:
    compartment: ocid1.compartment.oc1..example
    vcn: ocid1.vcn.oc1..example
    type: enhanced
    cni: vcn-native
    endpoint:
      subnet: ocid1.subnet.oc1..endpoint
      nsgs: [ocid1.networksecuritygroup.oc1..endpoint]
      public: false
    loadBalancerSubnets: [ocid1.subnet.oc1..lb]
    loadBalancers:
      tags: {cost-center: "4711"}
      backendNSGs: [ocid1.networksecuritygroup.oc1..workers]
    volumes:
      tags: {cost-center: "4711"}
    imagePolicy:
      enabled: true
      keys: [ocid1.key.oc1..signing]
  pools:
    - name: system
      flavor: VM.Standard.E4.Flex
      sizePerZone: 1
      tags: {cost-center: "4711"}
      encryption: {diskKey: ocid1.key.oc1..disks}
      oci: &nodes
        ocpus: 4
        memoryGB: 32
        bootVolumeGB: 100
        encryptInTransit: true
        nodeTags: {cost-center: "4711"}
        nsgs: [ocid1.networksecuritygroup.oc1..workers]
        podSubnets: [ocid1.subnet.oc1..pods]
        podNSGs: [ocid1.networksecuritygroup.oc1..pods]
        drain: {gracePeriod: 20m}
      zones: &zones
        - {name: AD-1, subnet: ocid1.subnet.oc1..workers}
        - {name: AD-2, subnet: ocid1.subnet.oc1..workers}
        - {name: AD-3, subnet: ocid1.subnet.oc1..workers}
    - name: web
      flavor: VM.Standard.E5.Flex
      autoscale: {min: 1, max: 4}
      labels: {tier: web}
      taints:
        - {key: dedicated, value: web, effect: NoSchedule}
      tags: {cost-center: "4711"}
      encryption: {diskKey: ocid1.key.oc1..disks}
      oci: *nodes
      zones: *zones
  addons:
    - name: ClusterAutoscaler
      values: {authType: workload, expander: least-waste}
    - name: CertManager
    - name: KubernetesMetricsServer
      dependsOn: [CertManager]
