# A production cluster in VK Cloud: regional masters, a private endpoint, security groups and autoscaling.
# The service takes no encryption key of the customer's.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: prod-vkcs
  labels: {env: prod}
spec:
  cloud: vkcs
  account: sim
  region: RegionOne
  version: "1.34"
  tags: {cost-center: "4711"}
  vkcs:
    description: The shop, in production
    network: 7d3c1a52-0000-4000-8000-000000000001
    subnet: 7d3c1a52-0000-4000-8000-000000000002
    loadBalancerSubnet: 7d3c1a52-0000-4000-8000-000000000003
    publicEndpoint: false
    allowedCIDRs: [10.0.0.0/8]
    masterZones: [MS1, ME1, PA2]
    masterFlavor: STD3-4-8
    addonNamespaces: {kube-prometheus-stack: monitoring}
  pools:
    - name: system
      flavor: STD3-4-8
      sizePerZone: 1
      zones: [{name: MS1}, {name: ME1}]
      vkcs:
        securityGroups: [7d3c1a52-0000-4000-8000-000000000006]
    - name: web
      flavor: STD3-4-16
      autoscale: {min: 1, max: 6}
      labels: {tier: web}
      zones: [{name: MS1}, {name: ME1}]
      vkcs:
        volumeType: high-iops
        volumeGB: 100
        maxUnavailablePercent: 20
        securityGroups: [7d3c1a52-0000-4000-8000-000000000006]
  addons:
    - name: kube-prometheus-stack
      version: 68.3.0
      values:
        prometheus:
          prometheusSpec: {retention: 30d}
    - name: ingress-nginx
      values:
        controller: {replicaCount: 3}
