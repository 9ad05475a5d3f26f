# A production cluster on Open Telekom Cloud, on the built-in simulator. With no publicIP, its API is private to the VPC.
# For a real project, change the account, the ids and the key pair; docs/fields/cce.md lists every field.
apiVersion: slipway/v1
kind: Cluster
metadata:
  name: prod-otc
  labels: {env: prod}
spec:
  cloud: otc
  account: sim
  region: eu-de
  version: "1.34"
  controlPlane: {highAvailability: true}
  tags: {cost-center: "4711"}
  cce:
    vpc: 5d3c1f0a-7b1e-4c55-9a60-1f2e3d4c5b6a
    subnet: 8e7f6a5b-4c3d-4e2f-8a1b-0c9d8e7f6a5b
    size: medium
    masterZones: [eu-de-01, eu-de-02, eu-de-03]
    networkMode: vpc-router
    podCIDR: 172.20.0.0/16
    serviceCIDR: 10.96.0.0/16
    securityGroup: 4d5e6f70-8192-4ca3-b4c5-d6e7f8091a2b
    encryptMasterVolumes: true
    description: The shop
  pools:
    - name: system
      flavor: s3.xlarge.2
      sizePerZone: 1
      tags: {cost-center: "4711"}
      encryption: {diskKey: 8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c}
      cce: {keyPair: slipway}
      zones:
        - {name: eu-de-01}
        - {name: eu-de-02}
    - name: web
      flavor: s3.2xlarge.2
      autoscale: {min: 1, max: 5}
      labels: {tier: web}
      tags: {cost-center: "4711"}
      encryption: {diskKey: 8d2f0b63-4c5e-4071-9b8c-6d7e8f9a0b1c}
      cce:
        keyPair: slipway
        rootVolume: {type: SSD, sizeGB: 50}
        dataVolumes: [{type: SSD, sizeGB: 200}]
        securityGroups: [5e6f7081-92a3-4db4-85d6-e7f8091a2b3c]
        scaleDownCooldownMinutes: 15
      zones:
        - {name: eu-de-01}
        - {name: eu-de-02}
  addons:
    - name: autoscaler
      values:
        custom: {scaleDownEnabled: true}
    - name: metrics-server
