"""Finding credentials and identity numbers in text. Nothing here touches a network.

Give an entry's title along with its body: a title such as "Wi-Fi password" makes a secret of a bare value.
"""
