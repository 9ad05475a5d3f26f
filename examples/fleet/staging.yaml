apiVersion: slipway/v1
kind: Cluster
extends: [ibm, staging]
metadata: {name: staging-ibm}
---
apiVersion: slipway/v1
kind: Cluster
extends: [oci, staging]
metadata: {name: staging-oci}
---
apiVersion: slipway/v1
kind: Cluster
extends: [huawei, staging]
metadata: {name: staging-huawei}
---
apiVersion: slipway/v1
kind: Cluster
extends: [otc, staging]
metadata: {name: staging-otc}
---
apiVersion: slipway/v1
kind: Cluster
extends: [vkcs, staging]
metadata: {name: staging-vkcs}
