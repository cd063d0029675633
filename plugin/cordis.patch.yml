- insert:
    - id: dsh-keeper
      name: dsh-keeper
