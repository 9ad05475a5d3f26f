# What the clusters share: one template for all, one for each cloud, and one for each stage.
apiVersion: slipway/v1
kind: Template
metadata: {name: base}
spec:
  account: sim
  version: "1.34"
  pools: [{name: web, sizePerZone: 1, labels: {tier: web}}]
---
apiVersion: slipway/v1
kind: Template
extends: [base]
metadata: {name: ibm, labels: {cloud: ibm}}
spec:
  cloud: ibm
  region: us-south
  ibm: {vpc: r006-example}
  pools:
    - name: web
      flavor: bx2.4x16
      zones: [{name: us-south-1, subnet: 0717-example}, {name: us-south-2, subnet: 0727-example}]
---
apiVersion: slipway/v1
kind: Template
extends: [base]
metadata: {name: oci, labels: {cloud: oci}}
spec:
  cloud: oci
  region: us-ashburn-1
  oci:
    compartment: ocid1.compartment.oc1..example
    vcn: ocid1.vcn.oc1..example
    endpoint: {subnet: ocid1.subnet.oc1..endpoint, nsgs: [ocid1.networksecuritygroup.oc1..endpoint]}
  pools:
    - name: web
      flavor: VM.Standard.E4.Flex
      oci: {ocpus: 2, memoryGB: 16, nsgs: [ocid1.networksecuritygroup.oc1..workers]}
      zones: [{name: AD-1, subnet: ocid1.subnet.oc1..workers}]
---
apiVersion: slipway/v1
kind: Template
extends: [base]
metadata: {name: cce}
spec:
  cce: {vpc: 5d3c1f0a-7b1e-4c55-9a60-1f2e3d4c5b6a, subnet: 8e7f6a5b-4c3d-4e2f-8a1b-0c9d8e7f6a5b}
  pools: [{name: web, cce: {keyPair: slipway}}]
---
apiVersion: slipway/v1
kind: Template
extends: [cce]
metadata: {name: huawei, labels: {cloud: huawei}}
spec:
  cloud: huawei
  region: ap-southeast-3
  pools: [{name: web, flavor: c7.xlarge.2, zones: [{name: ap-southeast-3a}]}]
---
apiVersion: slipway/v1
kind: Template
extends: [cce]
metadata: {name: otc, labels: {cloud: otc}}
spec:
  cloud: otc
  region: eu-de
  version: "1.33" # its own, so that a new version in base leaves these clusters alone
  pools: [{name: web, flavor: s3.xlarge.2, zones: [{name: eu-de-01}]}]
---
apiVersion: slipway/v1
kind: Template
extends: [base]
metadata: {name: vkcs, labels: {cloud: vkcs}}
spec:
  cloud: vkcs
  region: RegionOne
  vkcs:
    network: 7d3c1a52-0000-4000-8000-000000000001
    subnet: 7d3c1a52-0000-4000-8000-000000000002
    masterFlavor: STD3-2-6
  pools: [{name: web, flavor: STD3-2-8, zones: [{name: MS1}]}]
---
apiVersion: slipway/v1
kind: Template
metadata: {name: dev, labels: {env: dev}}
---
apiVersion: slipway/v1
kind: Template
metadata: {name: staging, labels: {env: staging}}
---
apiVersion: slipway/v1
kind: Template
metadata: {name: prod, labels: {env: prod}}
spec:
  pools: [{name: web, sizePerZone: 2}]
